#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "daemon/model/time.h"

namespace tracectl {

// Gives each slice of one live track the first lane that is free for its span. Slices may come in
// any order, and before their end is known. A lane remembers only its latest few gaps, so a slice
// that comes very late, or among dozens at once, may get a deeper lane than it needs, but never one
// that is busy.
class LiveLanes {
 public:
  // The times at which a lane is busy: sorted, and disjoint.
  using Lane = std::vector<TimeRange>;

  LiveLanes() = default;
  explicit LiveLanes(std::vector<Lane> lanes) : lanes_(std::move(lanes)) {}

  // `span` ends at kMaxTime for an open slice. O(log lanes) as a rule. If it finds none free,
  // returns the last, kMaxLanes - 1.
  uint32_t Assign(TimeRange span);

  // Frees `lane` from `end_ns` on, where its open slice has ended.
  void Close(uint32_t lane, int64_t end_ns);

  // The whole state.
  const std::vector<Lane>& lanes() const { return lanes_; }

 private:
  std::vector<Lane> lanes_;
};

}  // namespace tracectl
