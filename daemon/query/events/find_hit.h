#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// Reads only strips that hold a matching label and could beat the hits so far.
absl::StatusOr<v1::FindHitResponse> FindHit(std::shared_ptr<const Snapshot> snapshot,
                                            const v1::FindHitRequest& request,
                                            const Cancellation& cancellation);

// Adds another node's answer to the same request.
void MergeHits(const v1::FindHitRequest& request, const v1::FindHitResponse& part,
               v1::FindHitResponse* merged);

}  // namespace tracectl
