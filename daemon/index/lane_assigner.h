#pragma once

#include <cstdint>
#include <vector>

#include "daemon/model/time.h"

namespace tracectl {

// Gives each slice of one track the first lane that is free at its start, so that nested slices
// get their depth. Slices must come sorted by start, the longer first on ties.
class LaneAssigner {
 public:
  // Amortised O(1) for a call stack, and O(log lanes) at worst. `end_ns` is kMaxTime for an open
  // slice. Once all lanes are busy, returns the last, kMaxLanes - 1.
  uint32_t Assign(int64_t start_ns, int64_t end_ns);
  // Whether the slice would outlast the one in the lane above its own. O(log lanes).
  bool WouldOverhang(int64_t start_ns, int64_t end_ns) const;
  // The lane that Assign would give, were there no last one.
  uint32_t FirstFree(int64_t start_ns) const;

 private:
  static constexpr uint32_t kNearLanes = 64;

  struct NearLane {
    int64_t free_ns = kMinTime;
    int64_t any_free_ns = kMinTime;  // The earliest of this lane and those before it.
  };

  int64_t FreeAt(uint32_t lane) const;
  // These count from the first lane after the near ones.
  uint32_t FirstFreeFar(int64_t start_ns) const;
  void Occupy(uint32_t far, int64_t until_ns);
  void Grow();

  // The next slice mostly lies a lane or two from the last, so the search starts there.
  // `any_free_ns` is known for the first `busy_` lanes.
  std::vector<NearLane> near_;
  uint32_t busy_ = 0;
  // A tournament tree: leaf `far_lanes_ + i` is the time at which far lane i becomes free, and each
  // inner node holds the earliest of its two children.
  std::vector<int64_t> far_;
  uint32_t far_lanes_ = 0;
};

}  // namespace tracectl
