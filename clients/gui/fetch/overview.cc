#include "clients/gui/fetch/overview.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <vector>

#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/fetch/viewport_reply.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

// A prime, so that the sample does not meet the same track of every rank.
constexpr size_t kSampledTracks = 13;
constexpr uint32_t kSampledLanes = 32;
constexpr uint32_t kOverviewWidthPx = 1536;

void AddLanes(const v1::Track& track, v1::ViewportRequest* request) {
  v1::ViewportRequest::Lanes* lanes = request->add_lanes();
  lanes->set_track_key(track.key());
  lanes->set_count(kSampledLanes);
}

// Tracks come in order of rank, so an even sample spans the job, and its profiled windows too.
void AddSample(const std::vector<const v1::Track*>& tracks, v1::ViewportRequest* request) {
  const size_t count = std::min(tracks.size(), kSampledTracks);
  for (size_t i = 0; i < count; ++i) AddLanes(*tracks[i * tracks.size() / count], request);
}

std::vector<Overview::Point> LossPoints(const Strip& strip, int64_t shift_ns) {
  const auto [low, high] = std::ranges::minmax(strip.samples, {}, &CounterSample::last);
  std::vector<Overview::Point> points;
  for (size_t i = 0; i < strip.samples.size(); ++i) {
    const double height = (strip.samples[i].last - low.last) / (high.last - low.last);
    points.push_back({AddTime(strip.items[i].start_ns, shift_ns),
                      std::isfinite(height) ? static_cast<float>(height) : 0.5F});
  }
  return points;
}

// A slice counts in every bucket that it reaches.
void CountItems(const Strip& strip, const v1::ViewportResponse& response, int64_t shift_ns,
                std::map<int64_t, uint64_t>* counts) {
  for (const Item& item : strip.items) {
    const int64_t end_ns = std::min(item.start_ns + item.dur_ns, response.end_ns()) + shift_ns;
    int64_t time_ns = (std::max(item.start_ns, response.begin_ns()) + shift_ns) & -strip.bucket_ns;
    (*counts)[time_ns] += item.count;
    while ((time_ns += strip.bucket_ns) < end_ns) ++(*counts)[time_ns];
  }
}

}  // namespace

v1::ViewportRequest OverviewRequest(const TrackTree& tree, const v1::Filter& filter) {
  v1::ViewportRequest request;
  request.set_compact(true);
  *request.mutable_filter() = filter;
  request.set_width_px(kOverviewWidthPx);
  std::vector<const v1::Track*> logged;
  std::vector<const v1::Track*> traced;
  for (const TrackNode& node : tree.nodes()) {
    const v1::Track* track = node.track;
    if (track == nullptr) continue;
    if (track->kind() != v1::EVENT_KIND_COUNTER) {
      (track->from_log() ? logged : traced).push_back(track);
    } else if (IsLoss(*track) && request.lanes().empty()) {
      AddLanes(*track, &request);
    }
  }
  AddSample(logged, &request);
  // Most of a trace's tracks are nearly empty.
  uint64_t most = 0;
  for (const v1::Track* track : traced) most = std::max(most, track->events());
  std::erase_if(traced, [&](const v1::Track* track) { return track->events() < most / 50; });
  AddSample(traced, &request);
  return request;
}

absl::StatusOr<Overview> FetchOverview(CallScope& scope,
                                       const AlignedRequest<v1::ViewportRequest>& asked) {
  Overview overview;
  // No lanes would mean all of them.
  if (asked.request.lanes().empty()) return overview;
  ASSIGN_OR_RETURN(const auto responses,
                   asked.AskEach<v1::ViewportResponse>(scope, &TraceStub::GetViewport));
  std::map<int64_t, uint64_t> counts;
  for (size_t i = 0; i < responses.size(); ++i) {
    ASSIGN_OR_RETURN(const ViewportReply reply, DecodeViewport(responses[i]));
    overview.bucket_ns = responses[i].bucket_ns();
    for (const auto& [lane, strip] : reply.lanes) {
      if (strip.samples.empty()) {
        CountItems(strip, responses[i], asked.alignments_ns[i], &counts);
      } else if (strip.samples.size() > overview.loss.size()) {
        overview.loss = LossPoints(strip, asked.alignments_ns[i]);
      }
    }
  }
  uint64_t most = 1;
  for (const auto& [time_ns, count] : counts) most = std::max(most, count);
  for (const auto& [time_ns, count] : counts) {
    overview.activity.push_back({time_ns, std::pow(static_cast<float>(count) / most, 0.4F)});
  }
  return overview;
}

}  // namespace tracectl::gui
