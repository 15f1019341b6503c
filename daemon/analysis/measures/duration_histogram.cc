#include "daemon/analysis/measures/duration_histogram.h"

#include <algorithm>
#include <utility>

namespace tracectl {

int64_t DurationHistogram::MiddleOf(uint32_t bucket) {
  const int shift = std::max<int>(bucket >> kPrecisionBits, 1) - 1;
  const int64_t start = int64_t{bucket - (shift << kPrecisionBits)} << shift;
  return start + (int64_t{1} << shift) / 2;
}

void DurationHistogram::AddOutsideBuckets(int64_t dur_ns, uint64_t count) {
  if (counts_.empty() && count <= kMostExact - exact_.size()) {
    exact_.insert(exact_.end(), count, dur_ns);
    return;
  }
  const uint32_t bucket = Bucket(dur_ns);
  if (counts_.empty()) first_bucket_ = bucket;
  if (bucket < first_bucket_) {
    // By whole octaves, or each new minimum would move all counts.
    const uint32_t first = bucket >> kPrecisionBits << kPrecisionBits;
    counts_.insert(counts_.begin(), first_bucket_ - first, 0);
    first_bucket_ = first;
  } else {
    counts_.resize(bucket - first_bucket_ + 1);
  }
  counts_[bucket - first_bucket_] += count;
  for (const int64_t exact_ns : std::exchange(exact_, {})) Add(exact_ns);
}

void DurationHistogram::ForEach(absl::FunctionRef<void(int64_t, uint64_t)> visit) const {
  std::vector<int64_t> sorted = exact_;
  std::ranges::sort(sorted);
  for (const int64_t dur_ns : sorted) visit(dur_ns, 1);
  for (uint32_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] > 0) visit(MiddleOf(first_bucket_ + i), counts_[i]);
  }
}

int64_t DurationHistogram::Percentile(uint32_t percent) const {
  uint64_t total = 0;
  ForEach([&](int64_t, uint64_t count) { total += count; });
  uint64_t seen = 0;
  int64_t found_ns = 0;
  ForEach([&](int64_t dur_ns, uint64_t count) {
    if (seen * 100 < total * percent) found_ns = dur_ns;
    seen += count;
  });
  return found_ns;
}

}  // namespace tracectl
