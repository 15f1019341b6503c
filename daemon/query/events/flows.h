#pragma once

#include <optional>

#include "absl/status/status.h"
#include "daemon/query/events/found_event.h"
#include "daemon/query/filter/selection.h"
#include "daemon/query/reply_stream.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// Whether a flow goes from a CPU's track to one of `device`.
bool LeavesCpuFor(Device device, const Source& source, const Flow& flow);

// The CPU slice that launched some GPU work. O(log n).
std::optional<EventKey> LaunchOf(const FoundEvent& work);

// Describes a flow of `segment`. Returns false, and leaves `out` alone, if an end is damaged.
bool DescribeFlow(const Source& source, const Segment& segment, const Flow& flow, v1::Flow* out);

// `selection` is made from the request's filter.
absl::Status ListFlows(const Selection& selection, const v1::ListFlowsRequest& request,
                       const Cancellation& cancellation, ReplyStream<v1::FlowBatch> reply);

}  // namespace tracectl
