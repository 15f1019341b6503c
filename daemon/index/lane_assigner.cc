#include "daemon/index/lane_assigner.h"

#include <algorithm>

#include "daemon/model/track.h"

namespace tracectl {

uint32_t LaneAssigner::Assign(int64_t start_ns, int64_t end_ns) {
  while (busy_ > 0 && near_[busy_ - 1].any_free_ns <= start_ns) --busy_;
  for (; busy_ < kNearLanes; ++busy_) {
    if (busy_ == near_.size()) near_.emplace_back();
    NearLane& lane = near_[busy_];
    const bool is_free = lane.free_ns <= start_ns;
    if (is_free) lane.free_ns = end_ns;
    lane.any_free_ns = std::min(lane.free_ns, busy_ == 0 ? kMaxTime : near_[busy_ - 1].any_free_ns);
    if (is_free) return busy_++;
  }
  const uint32_t far = FirstFreeFar(start_ns);
  if (kNearLanes + far == kMaxLanes) {
    Occupy(far - 1, std::max(end_ns, FreeAt(kMaxLanes - 1)));
    return kMaxLanes - 1;
  }
  if (far == far_lanes_) Grow();
  Occupy(far, end_ns);
  return kNearLanes + far;
}

bool LaneAssigner::WouldOverhang(int64_t start_ns, int64_t end_ns) const {
  const uint32_t lane = FirstFree(start_ns);
  return lane > 0 && FreeAt(lane - 1) < end_ns;
}

uint32_t LaneAssigner::FirstFree(int64_t start_ns) const {
  const auto is_free = [&](const NearLane& lane) { return lane.free_ns <= start_ns; };
  const uint32_t lane = std::ranges::find_if(near_, is_free) - near_.begin();
  return lane < kNearLanes ? lane : kNearLanes + FirstFreeFar(start_ns);
}

int64_t LaneAssigner::FreeAt(uint32_t lane) const {
  return lane < kNearLanes ? near_[lane].free_ns : far_[far_lanes_ + lane - kNearLanes];
}

uint32_t LaneAssigner::FirstFreeFar(int64_t start_ns) const {
  if (far_lanes_ == 0 || far_[1] > start_ns) return std::min(far_lanes_, kMaxLanes - kNearLanes);
  uint32_t node = 1;
  while (node < far_lanes_) node = 2 * node + (far_[2 * node] > start_ns);
  return std::min(node - far_lanes_, kMaxLanes - kNearLanes);
}

void LaneAssigner::Occupy(uint32_t far, int64_t until_ns) {
  uint32_t node = far_lanes_ + far;
  far_[node] = until_ns;
  for (; node > 1; node /= 2) {
    until_ns = std::min(until_ns, far_[node ^ 1]);
    far_[node / 2] = until_ns;
  }
}

void LaneAssigner::Grow() {
  const std::vector<int64_t> old(far_.begin() + far_lanes_, far_.end());
  far_lanes_ = std::max(1U, 2 * far_lanes_);
  far_.assign(2 * far_lanes_, kMinTime);
  for (uint32_t far = 0; far < old.size(); ++far) Occupy(far, old[far]);
}

}  // namespace tracectl
