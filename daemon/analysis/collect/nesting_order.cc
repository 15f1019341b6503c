#include "daemon/analysis/collect/nesting_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "daemon/index/nesting.h"

namespace tracectl {
namespace {

constexpr int kDigitBits = 11;
constexpr int kIndexBits = 32;
constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;

}  // namespace

// Two passes of a radix sort, where merging the lanes would mispredict a branch for most rows.
void NestingOrder::SortByCoarseStart(std::span<const Row> rows, int64_t begin_ns) {
  const auto [first, last] = std::ranges::minmax(rows, {}, &Row::start_ns);
  begin_ns = std::clamp(begin_ns, first.start_ns, last.start_ns);
  const int span_bits = std::bit_width(static_cast<uint64_t>(last.start_ns) - begin_ns);
  const int shift = std::max(0, span_bits - 2 * kDigitBits);

  keyed_.resize(rows.size());
  scratch_.resize(rows.size());
  std::array<uint32_t, kDigitMask + 1> low = {};
  std::array<uint32_t, kDigitMask + 1> high = {};
  for (uint32_t i = 0; i < rows.size(); ++i) {
    const uint64_t key =
        (static_cast<uint64_t>(std::max(rows[i].start_ns, begin_ns)) - begin_ns) >> shift;
    keyed_[i] = key << kIndexBits | i;
    ++low[key & kDigitMask];
    ++high[key >> kDigitBits];
  }
  std::exclusive_scan(low.begin(), low.end(), low.begin(), 0U);
  std::exclusive_scan(high.begin(), high.end(), high.begin(), 0U);
  for (const uint64_t item : keyed_) scratch_[low[item >> kIndexBits & kDigitMask]++] = item;
  for (const uint64_t item : scratch_) keyed_[high[item >> (kIndexBits + kDigitBits)]++] = item;
}

std::span<const uint32_t> NestingOrder::Of(std::span<const Row> rows, int64_t begin_ns) {
  if (rows.empty()) return {};
  SortByCoarseStart(rows, begin_ns);
  order_.assign(keyed_.begin(), keyed_.end());
  const auto before = [&](uint32_t a, uint32_t b) { return NestsBefore(rows[a], rows[b]); };
  for (size_t first = 0, end = 1; first < keyed_.size(); first = end++) {
    while (end < keyed_.size() && keyed_[end] >> kIndexBits == keyed_[first] >> kIndexBits) ++end;
    if (end - first > 1) std::sort(order_.begin() + first, order_.begin() + end, before);
  }
  return order_;
}

}  // namespace tracectl
