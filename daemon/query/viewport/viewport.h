#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/query/filter/timeline_extent.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"

namespace tracectl {

absl::StatusOr<v1::ViewportResponse> GetViewport(std::shared_ptr<const Snapshot> snapshot,
                                                 const v1::ViewportRequest& request,
                                                 const Cancellation& cancellation);

// Checks the request, and returns its reply with the range and the buckets but no lanes.
absl::StatusOr<v1::ViewportResponse> EmptyViewport(const TimelineExtent& extent,
                                                   const v1::ViewportRequest& request);

// Moves the lanes and gaps of `part`, a reply for the same range and width, to the end of `merged`.
void MergeViewport(v1::ViewportResponse& part, v1::ViewportResponse* merged);

}  // namespace tracectl
