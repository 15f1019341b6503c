#include "clients/gui/control/flows_in_view.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/state/ranges.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

absl::StatusOr<std::vector<v1::Flow>> FetchFlows(CallScope& scope,
                                                 const v1::ListFlowsRequest& request) {
  std::vector<v1::Flow> flows;
  RETURN_IF_ERROR(scope.Stream(&TraceStub::ListFlows, request, [&](const v1::FlowBatch& batch) {
    flows.insert(flows.end(), batch.flows().begin(), batch.flows().end());
  }));
  return flows;
}

}  // namespace

FlowsInView::FlowsInView() : listed_(FetchFlows) {}

void FlowsInView::Want(Calls& calls, std::span<const WantedLane> lanes, const v1::Filter& filter,
                       uint64_t version) {
  if (lanes.empty()) return Reset();
  v1::ListFlowsRequest request;
  request.set_limit(kMaxFlows + 1);
  v1::Filter& selected = *request.mutable_filter() = filter;
  selected.clear_tracks();
  TimeSpan span = lanes.front().span;
  const TrackNode* before = nullptr;
  for (const WantedLane& lane : lanes) {
    span = {std::min(span.begin_ns, lane.span.begin_ns), std::max(span.end_ns, lane.span.end_ns)};
    if (lane.node != before) selected.add_tracks(lane.node->track->key());
    before = lane.node;
  }
  *selected.mutable_range() = AbsoluteRange(span);
  listed_.Want(calls, request, version);
}

std::span<const v1::Flow> FlowsInView::flows() const {
  if (listed_.last_reply() == nullptr || too_many()) return {};
  return *listed_.last_reply();
}

bool FlowsInView::too_many() const {
  return listed_.last_reply() != nullptr && listed_.last_reply()->size() > kMaxFlows;
}

}  // namespace tracectl::gui
