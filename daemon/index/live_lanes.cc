#include "daemon/index/live_lanes.h"

#include <algorithm>
#include <optional>

#include "daemon/model/track.h"

namespace tracectl {
namespace {

constexpr size_t kRememberedSpans = 8;

TimeRange Intersect(TimeRange a, TimeRange b) {
  return {std::max(a.begin_ns, b.begin_ns), std::min(a.end_ns, b.end_ns)};
}

bool IsEmpty(TimeRange range) { return range.begin_ns >= range.end_ns; }

// Returns what is in the way, if anything is.
std::optional<TimeRange> Occupy(LiveLanes::Lane& lane, TimeRange span) {
  // From the back, because nearly every slice is later than all before it.
  auto next = lane.end();
  while (next != lane.begin() && next[-1].end_ns > span.begin_ns) {
    --next;
    if (next->begin_ns < span.end_ns) return *next;
  }
  lane.insert(next, span);
  if (lane.size() > kRememberedSpans) {
    lane[1].begin_ns = lane[0].begin_ns;
    lane.erase(lane.begin());
  }
  return std::nullopt;
}

}  // namespace

uint32_t LiveLanes::Assign(TimeRange span) {
  if (IsEmpty(Intersect(span, stack_))) {
    stacked_ = 0;
    stack_ = {};
  }
  for (uint32_t lane = stacked_; lane < kMaxLanes - 1; ++lane) {
    if (lane == lanes_.size()) lanes_.emplace_back();
    const std::optional<TimeRange> busy = Occupy(lanes_[lane], span);
    if (!busy) return lane;
    if (lane == stacked_ && !IsEmpty(Intersect(*busy, stack_))) {
      stack_ = Intersect(*busy, stack_);
      ++stacked_;
    }
  }
  return kMaxLanes - 1;
}

void LiveLanes::Close(uint32_t lane, int64_t end_ns) {
  // Nothing fits after an open slice, so it is the last of its lane.
  if (lane < lanes_.size() && !lanes_[lane].empty()) lanes_[lane].back().end_ns = end_ns;
  if (lane < stacked_) stack_.end_ns = std::min(stack_.end_ns, end_ns);
}

}  // namespace tracectl
