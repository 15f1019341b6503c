#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/query/timeline_extent.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"

namespace tracectl {

absl::StatusOr<v1::ViewportResponse> GetViewport(std::shared_ptr<const Snapshot> snapshot,
                                                 const v1::ViewportRequest& request,
                                                 const Cancellation& cancellation);

// Resolves `range`, and ends it at the extent where it has no limit.
TimeRange ViewportRange(const TimelineExtent& extent, const v1::Range& range);

}  // namespace tracectl
