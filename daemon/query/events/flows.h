#pragma once

#include <optional>

#include "absl/status/status.h"
#include "daemon/query/filter/selection.h"
#include "daemon/query/reply_stream.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// An event, found by its key.
struct FoundEvent {
  SelectedStrip strip;  // With no text filter.
  Row row;
};
std::optional<FoundEvent> FindEvent(const Source& source, const EventKey& key);

// Describes a flow of `segment`. Returns false, and leaves `out` alone, if an end is damaged.
bool DescribeFlow(const Source& source, const Segment& segment, const Flow& flow, v1::Flow* out);

// `selection` is made from the request's filter.
absl::Status ListFlows(const Selection& selection, const v1::ListFlowsRequest& request,
                       const Cancellation& cancellation, ReplyStream<v1::FlowBatch> reply);

}  // namespace tracectl
