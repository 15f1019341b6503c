#include "daemon/backend/backend.h"

#include <algorithm>

#include "daemon/backend/exporter.h"
#include "daemon/query/events/listings.h"
#include "daemon/query/filter/timeline_extent.h"
#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<v1::ListRunsResponse> Backend::ListRuns(const v1::ListRunsRequest& request,
                                                       const Cancellation& cancellation) {
  v1::ListSourcesRequest sources_request;
  v1::Filter& filter = *sources_request.mutable_filter();
  *filter.mutable_runs() = request.filter().runs();
  *filter.mutable_sources() = request.filter().sources();
  *filter.mutable_excluded_sources() = request.filter().excluded_sources();
  ASSIGN_OR_RETURN(const v1::ListSourcesResponse sources,
                   ListSources(sources_request, cancellation));
  v1::ListRunsResponse runs = RunsOf(sources);
  if (std::ranges::none_of(runs.runs(), &v1::Run::live)) return runs;

  // A log counts as growing for a while after its last line, even if that said that the job is
  // done.
  v1::StallsRequest stalls_request;
  *stalls_request.mutable_filter() = filter;
  stalls_request.set_live_only(true);
  ASSIGN_OR_RETURN(const v1::StallsResponse stalls, Stalls(stalls_request, cancellation));
  for (const v1::StallReport& report : stalls.reports()) {
    const auto run = std::ranges::find(*runs.mutable_runs(), report.run(), &v1::Run::name);
    const bool over = report.state() == v1::StallReport::STATE_FINISHED || report.cancelled();
    if (over && run != runs.mutable_runs()->end()) run->set_live(false);
  }
  return runs;
}

absl::Status Backend::Export(const v1::ExportRequest& request, const Cancellation& cancellation,
                             ReplyStream<v1::ExportChunk> reply) {
  v1::ListRunsRequest runs_request;
  *runs_request.mutable_filter()->mutable_runs() = request.filter().runs();
  ASSIGN_OR_RETURN(const v1::ListRunsResponse runs, ListRuns(runs_request, cancellation));
  TimelineExtent extent;
  extent.Include(runs);
  // The calls below must agree on the range, even while the run grows.
  v1::Filter filter = request.filter();
  *filter.mutable_range() = AbsoluteRange(extent.Resolve(filter.range()));

  constexpr int64_t kSecondNs = 1'000'000'000;
  Exporter exporter(runs.relative_clock() ? 0 : runs.extent().first_ns() / kSecondNs * kSecondNs,
                    reply);
  v1::ListTracksRequest tracks_request;
  *tracks_request.mutable_filter() = filter;
  ASSIGN_OR_RETURN(const v1::ListTracksResponse tracks, ListTracks(tracks_request, cancellation));
  exporter.AddTracks(tracks);

  v1::ListFlowsRequest flows_request;
  *flows_request.mutable_filter() = filter;
  flows_request.set_ids_only(true);
  RETURN_IF_ERROR(ListFlows(flows_request, cancellation,
                            [&](const v1::FlowBatch& flows) { return exporter.AddFlows(flows); }));

  v1::QueryRequest query;
  *query.mutable_filter() = filter;
  query.set_with_lines(true);
  RETURN_IF_ERROR(Query(query, cancellation,
                        [&](const v1::EventBatch& events) { return exporter.AddEvents(events); }));
  return exporter.Finish();
}

}  // namespace tracectl
