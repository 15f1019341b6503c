#pragma once

#include "absl/status/statusor.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/evidence.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// The half of every analysis that runs on each node: boils the selected events down to what
// `request` asks for. The evidence of several nodes merges with Evidence::MergeFrom(), and
// daemon/analysis/answers.h concludes from it. Thread-safe.
absl::StatusOr<v1::Evidence> CollectEvidence(const Snapshot& snapshot,
                                             const v1::EvidenceRequest& request,
                                             const Cancellation& cancellation);

}  // namespace tracectl
