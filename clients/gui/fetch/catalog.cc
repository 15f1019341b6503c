#include "clients/gui/fetch/catalog.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/fetch/counters.h"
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

int64_t WorkEndNs(const TrackTree& tree, const TimeSpan& extent) {
  int64_t end_ns = extent.begin_ns;
  for (const TrackNode& node : tree.nodes()) {
    if (node.track == nullptr) continue;
    const bool leftover =
        node.parent != nullptr && node.parent->kind == TrackNode::Kind::kLeftovers;
    if (leftover && node.track->kind() == v1::EVENT_KIND_INSTANT) continue;
    end_ns = std::max(end_ns, node.track->extent().last_ns());
  }
  return end_ns > extent.begin_ns ? std::min(end_ns, extent.end_ns) : extent.end_ns;
}

void CountSkipped(Catalog* catalog) {
  for (const v1::Source& source : catalog->sources.sources()) {
    for (const v1::Diagnostic& diagnostic : source.diagnostics()) {
      if (diagnostic.severity() != v1::Diagnostic::SEVERITY_SKIPPED) continue;
      catalog->not_drawn[diagnostic.meaning()] += static_cast<int64_t>(diagnostic.count());
    }
  }
}

absl::Status PlaceUndated(CallScope& scope, const v1::Filter& filter,
                          const v1::ListTracksResponse& listed, Catalog* catalog) {
  // A later time is a wrong stamp, and no count from the start of a job.
  constexpr int64_t kLongestUndatedNs = int64_t{100} * 86'400 * 1'000'000'000;
  if (!catalog->extent || catalog->extent->begin_ns < kEarliestDateNs) return absl::OkStatus();
  auto request = Filtered<v1::FindHitRequest>(filter);
  request.mutable_filter()->clear_tracks();
  request.set_backward(true);
  request.set_from_ns(kLongestUndatedNs);
  absl::flat_hash_set<absl::string_view> sources;
  int64_t length_ns = 0;
  for (const v1::Track& track : listed.tracks()) {
    if (!HasUndatedEvents(track)) continue;
    request.mutable_filter()->add_tracks(track.key());
    sources.insert(track.source_key());
    const int64_t last_ns = track.extent().last_ns();
    if (last_ns < kLongestUndatedNs) length_ns = std::max(length_ns, last_ns);
  }
  if (sources.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const v1::FindHitResponse last, scope.Call(&TraceStub::FindHit, request));
  if (!last.has_hit()) return absl::OkStatus();
  int64_t stamp_ns = catalog->extent->end_ns;
  for (const v1::Source& source : catalog->sources.sources()) {
    if (sources.contains(source.key()) && source.extent().first_ns() >= kEarliestDateNs) {
      stamp_ns = std::min(stamp_ns, source.extent().first_ns());
    }
  }
  catalog->undated = {stamp_ns - std::max(length_ns, last.hit().start_ns()), stamp_ns};
  return absl::OkStatus();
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
      const bool placed = catalog->undated && HasUndatedEvents(track) && outside.begin_ns < 0;
      if (strays && !placed) request.mutable_filter()->add_tracks(track.key());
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
  RETURN_IF_ERROR(PlaceUndated(scope, filter, tracks, &catalog));
  RETURN_IF_ERROR(CountStrays(scope, filter, tracks, &catalog));
  for (const v1::Run& run : runs.runs()) catalog.ranks += run.ranks_size();
  catalog.recordings = FindRecordings(catalog.sources);
  catalog.far_apart = LieFarApart(catalog.recordings, catalog.sources);
  TrackFacts facts{.undated_shift_ns = catalog.undated.value_or(TimeSpan()).begin_ns};
  if (catalog.far_apart) facts.apart = catalog.recordings;
  ASSIGN_OR_RETURN(facts.constant, FetchConstantCounters(scope, filter, tracks));
  catalog.tree = std::make_unique<TrackTree>(std::move(tracks), facts);
  if (catalog.extent) catalog.work_end_ns = WorkEndNs(*catalog.tree, *catalog.extent);
  return catalog;
}

}  // namespace tracectl::gui
