#include "clients/gui/fetch/catalog.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/state/ranges.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

template <typename Request>
Request Filtered(const v1::Filter& filter) {
  Request request;
  *request.mutable_filter() = filter;
  return request;
}

std::vector<TimeSpan> ProfiledWindows(const v1::ListSourcesResponse& listed) {
  std::vector<TimeSpan> traces;
  for (const v1::Source& source : listed.sources()) {
    if (source.format() == v1::Source::FORMAT_TRACE && source.has_extent()) {
      traces.push_back(SpanOf(source.extent()));
    }
  }
  std::ranges::sort(traces, {}, &TimeSpan::begin_ns);
  std::vector<TimeSpan> windows;
  for (const TimeSpan& trace : traces) {
    if (windows.empty() || trace.begin_ns > windows.back().end_ns) windows.push_back(trace);
    windows.back().end_ns = std::max(windows.back().end_ns, trace.end_ns);
  }
  return windows;
}

void CountSkipped(Catalog* catalog) {
  for (const v1::Source& source : catalog->sources.sources()) {
    for (const v1::Diagnostic& diagnostic : source.diagnostics()) {
      if (diagnostic.severity() != v1::Diagnostic::SEVERITY_SKIPPED) continue;
      catalog->not_drawn[diagnostic.meaning()] += static_cast<int64_t>(diagnostic.count());
    }
  }
}

// The extent leaves out stray times, and so the whole view does.
absl::Status CountStrays(CallScope& scope, const v1::Filter& filter,
                         const v1::ListTracksResponse& listed, Catalog* catalog) {
  if (!catalog->extent) return absl::OkStatus();
  const auto [first_ns, last_ns] = *catalog->extent;
  for (const TimeSpan outside : {TimeSpan{-kTimeLimitNs, first_ns}, {last_ns + 1, kTimeLimitNs}}) {
    auto request = Filtered<v1::CountRequest>(filter);
    request.mutable_filter()->clear_tracks();
    for (const v1::Track& track : listed.tracks()) {
      const bool strays = track.extent().first_ns() < outside.end_ns &&
                          track.extent().last_ns() >= outside.begin_ns;
      if (strays) request.mutable_filter()->add_tracks(track.key());
    }
    if (request.filter().tracks().empty()) continue;
    *request.mutable_filter()->mutable_range() = AbsoluteRange(outside);
    ASSIGN_OR_RETURN(const v1::CountResponse counted, scope.Call(&TraceStub::Count, request));
    if (counted.count() == 0) continue;
    catalog->not_drawn["an event lies far from the others in time; a search can go there"] +=
        static_cast<int64_t>(counted.count());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Catalog> FetchCatalog(CallScope& scope, const v1::Filter& filter) {
  Catalog catalog;
  // Tracks come first, so that the extent covers all of them even while files are loading.
  ASSIGN_OR_RETURN(v1::ListTracksResponse tracks,
                   scope.Call(&TraceStub::ListTracks, Filtered<v1::ListTracksRequest>(filter)));
  ASSIGN_OR_RETURN(catalog.sources,
                   scope.Call(&TraceStub::ListSources, Filtered<v1::ListSourcesRequest>(filter)));
  ASSIGN_OR_RETURN(const v1::ListRunsResponse runs,
                   scope.Call(&TraceStub::ListRuns, Filtered<v1::ListRunsRequest>(filter)));
  if (runs.has_extent()) catalog.extent = SpanOf(runs.extent());
  catalog.relative_clock = runs.relative_clock();
  catalog.live = std::ranges::any_of(runs.runs(), &v1::Run::live);
  for (const v1::Track& track : tracks.tracks()) catalog.events += track.events();
  CountSkipped(&catalog);
  RETURN_IF_ERROR(CountStrays(scope, filter, tracks, &catalog));
  catalog.profiled = ProfiledWindows(catalog.sources);
  catalog.tree = std::make_unique<TrackTree>(std::move(tracks));
  return catalog;
}

}  // namespace tracectl::gui
