#pragma once

#include <cstdint>
#include <vector>

namespace tracectl {

// Gives each slice of one track the first lane that is free at its start, so that nested slices
// get their depth. Slices must come sorted by start, the longer first on ties.
class LaneAssigner {
 public:
  // O(log lanes). `end_ns` is kMaxTime for an open
  // slice. Once all lanes are busy, returns the last, kMaxLanes - 1.
  uint32_t Assign(int64_t start_ns, int64_t end_ns);
  // Whether the slice would outlast the one in the lane above its own. O(log lanes).
  bool WouldOverhang(int64_t start_ns, int64_t end_ns) const;
  // The lane that Assign would give, were there no last one.
  uint32_t FirstFree(int64_t start_ns) const;

 private:
  void Occupy(uint32_t lane, int64_t until_ns);
  void Grow();

  // A tournament tree: leaf `lanes_ + i` is the time at which lane i becomes free, and each inner
  // node holds the earliest of its two children.
  std::vector<int64_t> free_at_;
  uint32_t lanes_ = 0;
};

}  // namespace tracectl
