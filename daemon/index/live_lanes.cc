#include "daemon/index/live_lanes.h"

#include <algorithm>
#include <numeric>

#include "daemon/model/track.h"

namespace tracectl {
namespace {

constexpr size_t kRememberedSpans = 8;
constexpr uint32_t kLanesTriedInOrder = 32;

bool IsFree(const LiveLanes::Lane& lane, TimeRange span) {
  if (lane.empty() || lane.back().end_ns <= span.begin_ns) return true;
  if (lane.back().begin_ns < span.end_ns) return false;
  const auto next =
      std::ranges::find_if(lane, [&](TimeRange busy) { return busy.end_ns > span.begin_ns; });
  return next->begin_ns >= span.end_ns;
}

void Occupy(LiveLanes::Lane& lane, TimeRange span) {
  if (lane.size() == kRememberedSpans && lane.back().end_ns <= span.begin_ns) {
    lane[1].begin_ns = lane[0].begin_ns;
    for (size_t i = 1; i < kRememberedSpans; ++i) lane[i - 1] = lane[i];
    lane.back() = span;
    return;
  }
  auto next = lane.end();
  while (next != lane.begin() && next[-1].end_ns > span.begin_ns) --next;
  lane.insert(next, span);
  if (lane.size() > kRememberedSpans) {
    lane[1].begin_ns = lane[0].begin_ns;
    lane.erase(lane.begin());
  }
}

}  // namespace

uint32_t LiveLanes::Assign(TimeRange span) {
  uint32_t lane = 0;
  uint32_t free = lanes_.size();
  while (lane < free) {
    // Bisecting is exact for slices that nest or start together, but may miss a free lane.
    const uint32_t tried = lane < kLanesTriedInOrder ? lane : std::midpoint(lane, free);
    if (IsFree(lanes_[tried], span)) {
      free = tried;
    } else {
      lane = tried + 1;
    }
  }
  if (lane >= kMaxLanes - 1) return kMaxLanes - 1;
  if (lane == lanes_.size()) {
    lane = std::ranges::find_if(lanes_, [&](const Lane& any) { return IsFree(any, span); }) -
           lanes_.begin();
  }
  if (lane == lanes_.size()) lanes_.emplace_back();
  Occupy(lanes_[lane], span);
  return lane;
}

void LiveLanes::Close(uint32_t lane, int64_t end_ns) {
  // Nothing fits after an open slice, so it is the last of its lane.
  if (lane < lanes_.size() && !lanes_[lane].empty()) lanes_[lane].back().end_ns = end_ns;
}

}  // namespace tracectl
