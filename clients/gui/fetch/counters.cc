#include "clients/gui/fetch/counters.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/fetch/viewport_reply.h"
#include "clients/gui/state/ranges.h"
#include "util/status_macros.h"

namespace tracectl::gui {

absl::StatusOr<absl::flat_hash_set<std::string>> FetchConstantCounters(
    CallScope& scope, const v1::Filter& filter, const v1::ListTracksResponse& listed) {
  absl::flat_hash_set<std::string> keys;
  const auto is_counter = [](const v1::Track& one) { return one.kind() == v1::EVENT_KIND_COUNTER; };
  if (std::ranges::none_of(listed.tracks(), is_counter)) return keys;
  v1::ViewportRequest request;
  *request.mutable_filter() = filter;
  request.mutable_filter()->clear_kinds();
  request.mutable_filter()->add_kinds(v1::EVENT_KIND_COUNTER);
  *request.mutable_filter()->mutable_range() = AbsoluteRange({-kTimeLimitNs, kTimeLimitNs});
  request.set_width_px(1);
  ASSIGN_OR_RETURN(const v1::ViewportResponse response,
                   scope.Call(&TraceStub::GetViewport, request));
  for (const v1::ViewportLane& lane : response.lanes()) {
    if (lane.minimums().empty() || lane.maximums().empty()) continue;
    if (std::ranges::min(lane.minimums()) == std::ranges::max(lane.maximums())) {
      keys.insert(lane.track_key());
    }
  }
  return keys;
}

// Each round narrows the time to the highest of a thousand buckets.
absl::StatusOr<v1::Spot> FetchPeak(CallScope& scope, const v1::Track& counter) {
  v1::ViewportRequest request;
  request.set_compact(true);
  request.set_width_px(1024);
  request.mutable_filter()->add_tracks(counter.key());
  TimeSpan span =
      TimeSpan::Between(counter.extent().first_ns(), AddTime(counter.extent().last_ns(), 1));
  while (true) {
    *request.mutable_filter()->mutable_range() = AbsoluteRange(span);
    ASSIGN_OR_RETURN(const auto response, scope.Call(&TraceStub::GetViewport, request));
    ASSIGN_OR_RETURN(const ViewportReply reply, DecodeViewport(response));
    if (reply.lanes.empty() || reply.lanes[0].strip.samples.empty()) {
      return absl::NotFoundError("the counter is gone");
    }
    const Strip& strip = reply.lanes[0].strip;
    // The lane also has the samples just outside the range.
    const auto height = [&](const CounterSample& sample) {
      const int64_t time_ns = strip.items[&sample - strip.samples.data()].start_ns;
      return std::pair(time_ns >= span.begin_ns && (time_ns & -strip.bucket_ns) < span.end_ns,
                       sample.max);
    };
    const Item& peak =
        strip.items[std::ranges::max_element(strip.samples, {}, height) - strip.samples.begin()];
    if (peak.count > 1 && strip.bucket_ns > 1 && strip.bucket_ns < span.length_ns()) {
      span = TimeSpan::Starting(peak.start_ns & -strip.bucket_ns, strip.bucket_ns);
      continue;
    }
    v1::Spot spot;
    spot.set_track_key(counter.key());
    spot.set_lane(0);
    spot.set_start_ns(peak.start_ns);
    return spot;
  }
}

}  // namespace tracectl::gui
