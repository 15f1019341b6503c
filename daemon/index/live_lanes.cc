#include "daemon/index/live_lanes.h"

#include <algorithm>

#include "daemon/model/track.h"

namespace tracectl {
namespace {

constexpr size_t kRememberedSpans = 8;

bool Occupy(LiveLanes::Lane& lane, TimeRange span) {
  // From the back, because nearly every slice is later than all before it.
  auto next = lane.end();
  while (next != lane.begin() && next[-1].end_ns > span.begin_ns) {
    --next;
    if (next->begin_ns < span.end_ns) return false;
  }
  lane.insert(next, span);
  if (lane.size() > kRememberedSpans) {
    lane[1].begin_ns = lane[0].begin_ns;
    lane.erase(lane.begin());
  }
  return true;
}

}  // namespace

uint32_t LiveLanes::Assign(TimeRange span) {
  for (uint32_t lane = 0; lane < kMaxLanes - 1; ++lane) {
    if (lane == lanes_.size()) lanes_.emplace_back();
    if (Occupy(lanes_[lane], span)) return lane;
  }
  return kMaxLanes - 1;
}

void LiveLanes::Close(uint32_t lane, int64_t end_ns) {
  // Nothing fits after an open slice, so it is the last of its lane.
  if (lane < lanes_.size() && !lanes_[lane].empty()) lanes_[lane].back().end_ns = end_ns;
}

}  // namespace tracectl
