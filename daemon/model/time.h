#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace tracectl {

// Times are int64 nanoseconds since the Unix epoch, and never pass through a double.
inline constexpr int64_t kMinTime = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kMaxTime = std::numeric_limits<int64_t>::max();

inline int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return b > 0 ? kMaxTime : kMinTime;
  return sum;
}

// The half-open interval [begin_ns, end_ns). The default is all of time.
struct TimeRange {
  int64_t begin_ns = kMinTime;
  int64_t end_ns = kMaxTime;

  bool Contains(int64_t time_ns) const { return begin_ns <= time_ns && time_ns < end_ns; }
  bool operator==(const TimeRange&) const = default;
};

// From the first start to the last end of some events, both included. The default holds none.
struct Extent {
  int64_t first_ns = kMaxTime;
  int64_t last_ns = kMinTime;

  bool empty() const { return first_ns > last_ns; }
  void Include(const Extent& other) {
    first_ns = std::min(first_ns, other.first_ns);
    last_ns = std::max(last_ns, other.last_ns);
  }
  bool operator==(const Extent&) const = default;
};

}  // namespace tracectl
