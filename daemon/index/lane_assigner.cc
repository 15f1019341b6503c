#include "daemon/index/lane_assigner.h"

#include <algorithm>

#include "daemon/model/time.h"
#include "daemon/model/track.h"

namespace tracectl {

uint32_t LaneAssigner::Assign(int64_t start_ns, int64_t end_ns) {
  const uint32_t lane = FirstFree(start_ns);
  if (lane == kMaxLanes) {
    Occupy(kMaxLanes - 1, std::max(end_ns, free_at_.back()));
    return kMaxLanes - 1;
  }
  if (lane == lanes_) Grow();
  Occupy(lane, end_ns);
  return lane;
}

bool LaneAssigner::WouldOverhang(int64_t start_ns, int64_t end_ns) const {
  const uint32_t lane = FirstFree(start_ns);
  return lane > 0 && free_at_[lanes_ + lane - 1] < end_ns;
}

uint32_t LaneAssigner::FirstFree(int64_t start_ns) const {
  if (lanes_ == 0 || free_at_[1] > start_ns) return lanes_;
  uint32_t node = 1;
  while (node < lanes_) node = 2 * node + (free_at_[2 * node] > start_ns);
  return node - lanes_;
}

void LaneAssigner::Occupy(uint32_t lane, int64_t until_ns) {
  uint32_t node = lanes_ + lane;
  free_at_[node] = until_ns;
  for (; node > 1; node /= 2) {
    until_ns = std::min(until_ns, free_at_[node ^ 1]);
    free_at_[node / 2] = until_ns;
  }
}

void LaneAssigner::Grow() {
  const std::vector<int64_t> old(free_at_.begin() + lanes_, free_at_.end());
  lanes_ = std::max(1U, 2 * lanes_);
  free_at_.assign(2 * lanes_, kMinTime);
  for (uint32_t lane = 0; lane < old.size(); ++lane) Occupy(lane, old[lane]);
}

}  // namespace tracectl
