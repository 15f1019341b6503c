#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tracectl {

// An implicit interval tree over items that are sorted by start. Each node holds the latest reach
// of the items below it, and node i has the children 2i and 2i + 1, so there are no pointers:
//
//   nodes[1]              9
//   nodes[2..3]       9       8
//   nodes[4..7]     9   3   8   -      one leaf per item, padded to a power of two
//
// This is a view of stored nodes.
class IntervalTree {
 public:
  static uint64_t NodeCount(uint32_t items);
  static std::vector<int64_t> Build(std::span<const int64_t> reaches_ns);

  // `nodes` come from Build(), or are empty.
  explicit IntervalTree(std::span<const int64_t> nodes) : nodes_(nodes) {}

  // The first item from `from` on that reaches past `time_ns`, else kNone. O(log n).
  static constexpr uint32_t kNone = ~0U;
  uint32_t NextReaching(uint32_t from, int64_t time_ns) const;

  // The latest reach among the first `count` items, or kMinTime. O(log n).
  int64_t LatestReach(uint32_t count) const;

 private:
  size_t leaves() const { return nodes_.size() / 2; }

  std::span<const int64_t> nodes_;
};

}  // namespace tracectl
