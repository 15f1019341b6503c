#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace tracectl {

// A merge sort that leaves alone whatever is in order, as most events are. O(n log n) at worst.
template <typename Record, typename Before>
void SortNearlySorted(std::span<Record> records, Before before) {
  if (std::is_sorted(records.begin(), records.end(), before)) return;
  const size_t half = records.size() / 2;
  SortNearlySorted(records.first(half), before);
  SortNearlySorted(records.subspan(half), before);
  const auto middle = records.begin() + half;
  std::inplace_merge(std::upper_bound(records.begin(), middle, middle[0], before), middle,
                     std::lower_bound(middle, records.end(), middle[-1], before), before);
}

}  // namespace tracectl
