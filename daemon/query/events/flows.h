#pragma once

#include "absl/status/status.h"
#include "daemon/query/events/found_event.h"
#include "daemon/query/filter/selection.h"
#include "daemon/query/reply_stream.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// Describes a flow of `segment`. Returns false, and leaves `out` alone, if an end is damaged.
bool DescribeFlow(const Source& source, const Segment& segment, const Flow& flow, v1::Flow* out);

// `selection` is made from the request's filter.
absl::Status ListFlows(const Selection& selection, const v1::ListFlowsRequest& request,
                       const Cancellation& cancellation, ReplyStream<v1::FlowBatch> reply);

}  // namespace tracectl
