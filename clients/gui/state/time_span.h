#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace tracectl::gui {

// Times are integer nanoseconds: a double cannot tell apart two dates 200 ns from each other. They
// are held within this limit, the year 2116, so that the difference of any two fits an int64.
inline constexpr int64_t kTimeLimitNs = (int64_t{1} << 62) - 1;

// In 1973. A log's lines get earlier times, counted from 0, until one of them has a stamp.
inline constexpr int64_t kEarliestDateNs = 100'000'000'000'000'000;

inline int64_t ClampTime(__int128 time_ns) {
  return static_cast<int64_t>(std::clamp<__int128>(time_ns, -kTimeLimitNs, kTimeLimitNs));
}

inline int64_t AddTime(int64_t time_ns, int64_t delta_ns) {
  return ClampTime(static_cast<__int128>(time_ns) + delta_ns);
}

// `length_ns` times `factor`, in integer arithmetic. `factor` must be below 2^52 in size.
inline int64_t ScaleLength(int64_t length_ns, double factor) {
  int exponent = 0;
  const auto mantissa = static_cast<int64_t>(std::ldexp(std::frexp(factor, &exponent), 53));
  const int shift = std::min(53 - exponent, 120);
  const __int128 half = static_cast<__int128>(1) << (shift - 1);
  return ClampTime((static_cast<__int128>(length_ns) * mantissa + half) >> shift);
}

// The half-open interval [begin_ns, end_ns).
struct TimeSpan {
  int64_t begin_ns = 0;
  int64_t end_ns = 0;

  static TimeSpan Between(int64_t a_ns, int64_t b_ns) {
    return {ClampTime(std::min(a_ns, b_ns)), ClampTime(std::max(a_ns, b_ns))};
  }
  static TimeSpan Starting(int64_t begin_ns, int64_t length_ns) {
    return {ClampTime(begin_ns), AddTime(begin_ns, length_ns)};
  }

  int64_t length_ns() const { return end_ns - begin_ns; }
  int64_t middle_ns() const { return begin_ns + length_ns() / 2; }
  // The time at `fraction` of its length.
  int64_t At(double fraction) const {
    return AddTime(begin_ns, ScaleLength(length_ns(), fraction));
  }

  bool Overlaps(const TimeSpan& other) const {
    return begin_ns < other.end_ns && other.begin_ns < end_ns;
  }
  bool Contains(const TimeSpan& other) const {
    return begin_ns <= other.begin_ns && other.end_ns <= end_ns;
  }

  TimeSpan Shifted(int64_t delta_ns) const {
    return {AddTime(begin_ns, delta_ns), AddTime(end_ns, delta_ns)};
  }
  // Longer by `fraction` of its length on each side.
  TimeSpan Padded(double fraction) const { return {At(-fraction), At(1 + fraction)}; }

  bool operator==(const TimeSpan&) const = default;
};

}  // namespace tracectl::gui
