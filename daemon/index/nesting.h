#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "daemon/model/event.h"

namespace tracectl {

// Where a slice ends: kMaxTime if it is open.
inline int64_t SliceEnd(const Row& slice) {
  return slice.payload == kOpenDuration ? kMaxTime : SaturatingAdd(slice.start_ns, slice.payload);
}

// The order in which a parent comes before its children: by start, the longer first, then in file
// order. A slice's parent is the last slice before it in this order that ends no sooner.
inline bool NestsBefore(const Row& a, const Row& b) {
  if (a.start_ns != b.start_ns) return a.start_ns < b.start_ns;
  return SliceEnd(a) != SliceEnd(b) ? SliceEnd(a) > SliceEnd(b) : a.ordinal < b.ordinal;
}

// Works out parents and self times for the slices of one track, from containment alone, in O(1)
// each. `Tag` is whatever the caller wants to keep with a slice.
template <typename Tag>
class Nesting {
 public:
  struct Slice {
    Row row;
    Tag tag;
    int64_t end_ns = 0;
    int64_t covered_ns = 0;  // The union of its children so far.
    int64_t covered_until_ns = 0;
    int64_t covers_ns = 0;  // What it adds to its parent's covered_ns.

    // Of a closed slice.
    int64_t self_ns() const { return row.payload - covered_ns; }
  };

  // Slices must come sorted by start. Calls `done(Slice& slice, Slice* parent)` for each slice
  // whose children are all known, children first. `parent` is null at the top.
  template <typename Done>
  void Add(const Row& row, Tag tag, Done&& done) {
    if (!tied_.empty() && tied_.front().row.start_ns != row.start_ns) PushTied(done);
    tied_.push_back({row, std::move(tag)});
  }

  // Instead of Add(), and faster, for slices that come sorted by NestsBefore().
  template <typename Done>
  void AddInOrder(const Row& row, Tag tag, Done&& done) {
    const int64_t end_ns = SliceEnd(row);
    while (!stack_.empty() && stack_.back().end_ns < end_ns) Pop(done);
    int64_t covers_ns = 0;
    if (!stack_.empty() && stack_.back().row.payload != kOpenDuration) {
      Slice& parent = stack_.back();
      const int64_t from_ns = std::max(row.start_ns, parent.covered_until_ns);
      covers_ns = std::max<int64_t>(0, end_ns - from_ns);
      parent.covered_ns += covers_ns;
      parent.covered_until_ns = std::max(from_ns, end_ns);
    }
    stack_.emplace_back(row, std::move(tag), end_ns, 0, row.start_ns, covers_ns);
  }

  // Calls `done` for the slices that are left.
  template <typename Done>
  void Finish(Done&& done) {
    PushTied(done);
    while (!stack_.empty()) Pop(done);
  }

 private:
  template <typename Done>
  void PushTied(Done& done) {
    if (tied_.size() > 1) std::ranges::sort(tied_, NestsBefore, &Slice::row);
    for (Slice& slice : tied_) AddInOrder(slice.row, std::move(slice.tag), done);
    tied_.clear();
  }

  template <typename Done>
  void Pop(Done& done) {
    done(stack_.back(), stack_.size() > 1 ? &stack_[stack_.size() - 2] : nullptr);
    stack_.pop_back();
  }

  std::vector<Slice> tied_;  // The latest slices, which all start at the same time.
  std::vector<Slice> stack_;
};

}  // namespace tracectl
