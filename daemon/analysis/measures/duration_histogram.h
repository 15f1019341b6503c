#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"

namespace tracectl {

// Counts durations, which must not be negative. It keeps the first few exactly, and from then on
// buckets that are 1/64 of an octave wide, so percentiles are within 0.8% and histograms merge.
class DurationHistogram {
 public:
  void Add(int64_t dur_ns, uint64_t count = 1) {
    const uint32_t index = Bucket(dur_ns) - first_bucket_;
    if (index < counts_.size()) [[likely]] {
      counts_[index] += count;
    } else {
      AddOutsideBuckets(dur_ns, count);
    }
  }

  // Calls `visit(dur_ns, count)`, shortest first. Adding those to another histogram merges the two.
  void ForEach(absl::FunctionRef<void(int64_t, uint64_t)> visit) const;

  // The shortest duration that `percent` of all are no longer than; 0 if there are none.
  int64_t Percentile(uint32_t percent) const;

 private:
  static constexpr int kPrecisionBits = 6;
  static constexpr size_t kMostExact = 64;

  static uint32_t Bucket(uint64_t dur_ns) {
    const int shift = std::bit_width((dur_ns >> kPrecisionBits) | 1) - 1;
    return (shift << kPrecisionBits) + (dur_ns >> shift);
  }
  static int64_t MiddleOf(uint32_t bucket);

  void AddOutsideBuckets(int64_t dur_ns, uint64_t count);

  std::vector<uint64_t> counts_;  // Of the buckets from `first_bucket_` on.
  uint32_t first_bucket_ = 0;
  std::vector<int64_t> exact_;  // Empty once there are buckets.
};

}  // namespace tracectl
