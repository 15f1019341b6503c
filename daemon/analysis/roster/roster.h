#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "daemon/analysis/roster/attempts.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Returns the merged evidence of all nodes.
using EvidenceSource = absl::FunctionRef<absl::StatusOr<v1::Evidence>(const v1::EvidenceRequest&)>;

// Evidence, and who it is about.
struct RosteredEvidence {
  // Each worker has the name and the host that all the files of its attempt together give it.
  v1::Evidence evidence;
  AttemptsByRun attempts;
};

// The one place where attempts and workers are worked out, so that all answers agree on them.
absl::StatusOr<RosteredEvidence> CollectWithRoster(v1::EvidenceRequest request,
                                                   EvidenceSource collect);

}  // namespace tracectl
