#include "daemon/query/events/event_details.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "daemon/index/nesting.h"
#include "daemon/index/row_merger.h"
#include "daemon/query/events/args_reader.h"
#include "daemon/query/events/call_stack.h"
#include "daemon/query/events/flows.h"
#include "daemon/query/events/scan.h"
#include "daemon/query/keys.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr size_t kMaxFlowsPerSide = 1000;

std::optional<FoundEvent> FindAtPlace(const Selection& all,
                                      const v1::GetEventRequest::Place& place) {
  const std::optional<TrackRef> track = ParseTrackKey(place.track_key());
  const Source* source = track ? all.FindSource(track->source) : nullptr;
  if (source == nullptr) return std::nullopt;
  std::optional<FoundEvent> best;
  const TimeRange at{place.start_ns(), SaturatingAdd(place.start_ns(), 1)};
  for (const SelectedStrip& strip : all.Strips(*source, track->track, at)) {
    if (strip.entry->lane != place.lane()) continue;
    const bool is_counter = strip.entry->kind == EventKind::kCounter;
    ScanStrip(all, strip, at, [&](std::span<const Row> rows) {
      for (const Row& row : rows) {
        if (row.start_ns != place.start_ns()) continue;
        if (!best || is_counter || NestsBefore(row, best->row)) best = {strip, row};
      }
    });
  }
  return best;
}

absl::StatusOr<FoundEvent> FindRequested(const Selection& all, const v1::GetEventRequest& request) {
  std::optional<FoundEvent> event;
  if (request.has_place()) {
    event = FindAtPlace(all, request.place());
  } else {
    ASSIGN_OR_RETURN(const EventId id, ParseEventId(request.id()));
    const Source* source = all.FindSource(id.source);
    if (source != nullptr && source->info.generation == id.generation) {
      event = FindEvent(*source, id.key);
    }
  }
  if (event) return *event;
  return absl::NotFoundError(
      "no such event: its file was replaced or dropped, or its id came from other files; query "
      "again");
}

int64_t SelfTime(const Selection& all, const FoundEvent& slice, const Cancellation& cancellation) {
  if (slice.strip.segment->label(slice.row.label).role == Role::kOverview) return 0;
  if (slice.strip.track().async) return slice.row.payload;
  const TimeRange span{slice.row.start_ns, SliceEnd(slice.row)};
  std::vector<RowMerger::Input> inputs;
  for (const SelectedStrip& strip :
       all.Strips(*slice.strip.source, slice.strip.entry->track, span)) {
    inputs.push_back({strip.strip()});
  }
  int64_t self_ns = 0;
  const auto done = [&](const Nesting<bool>::Slice& finished, const auto* /*parent*/) {
    if (finished.tag) self_ns = finished.self_ns();
  };
  Nesting<bool> nesting;
  for (RowMerger merger(std::move(inputs), span, nullptr, cancellation); merger.Next();) {
    nesting.Add(merger.row(), merger.row().ordinal == slice.row.ordinal, done);
  }
  nesting.Finish(done);
  return self_ns;
}

void AddFlows(const FoundEvent& slice, FlowEnd end, v1::GetEventResponse* response) {
  const Segment& segment = *slice.strip.segment;
  const EventKey key{slice.strip.entry->track, slice.row.start_ns, slice.row.ordinal};
  const bool outgoing = end == FlowEnd::kFrom;
  std::vector<Flow> flows;
  segment.ForEachFlow(end, {key.start_ns, SaturatingAdd(key.start_ns, 1)}, [&](const Flow& flow) {
    if ((outgoing ? flow.from : flow.to) == key) flows.push_back(flow);
    return true;
  });
  std::ranges::stable_sort(
      flows, {}, [&](const Flow& flow) { return (outgoing ? flow.to : flow.from).start_ns; });
  const size_t listed = std::min(flows.size(), kMaxFlowsPerSide);
  response->set_unlisted_flows(response->unlisted_flows() + flows.size() - listed);
  auto* const out = outgoing ? response->mutable_outgoing() : response->mutable_incoming();
  for (const Flow& flow : std::span(flows).first(listed)) {
    if (!DescribeFlow(*slice.strip.source, segment, flow, out->Add())) out->RemoveLast();
  }
}

}  // namespace

absl::StatusOr<v1::GetEventResponse> GetEvent(std::shared_ptr<const Snapshot> snapshot,
                                              const v1::GetEventRequest& request,
                                              const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(const auto all, Selection::Make(std::move(snapshot), {}));
  ASSIGN_OR_RETURN(const FoundEvent event, FindRequested(*all, request));
  v1::GetEventResponse response;
  DescribeEvent(event.strip, event.row, response.mutable_event());

  ArgsReader args;
  args.AppendJson(event, response.mutable_args());
  for (std::string& line : args.Lines(event, SIZE_MAX)) response.add_lines(std::move(line));

  if (const std::vector<FoundEvent> around = SlicesAround(event); !around.empty()) {
    DescribeEvent(around.back().strip, around.back().row, response.mutable_parent());
  }
  DescribeCalls(event, &response);
  if (event.strip.entry->kind == EventKind::kSlice) {
    if (event.row.payload != kOpenDuration) {
      response.set_self_ns(SelfTime(*all, event, cancellation));
    }
    AddFlows(event, FlowEnd::kTo, &response);
    AddFlows(event, FlowEnd::kFrom, &response);
  }
  RETURN_IF_ERROR(cancellation.Check());
  return response;
}

}  // namespace tracectl
