#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Statistics that outliers cannot sway. All of them pass over absent values.

// One value per step, such as a duration in nanoseconds.
using Series = std::vector<double>;

inline constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();
inline bool IsPresent(double value) { return !std::isnan(value); }

// The lower middle value, or kAbsent if there are none.
double Median(Series values);

// The median of `series` at some of its indexes.
double MedianAt(const Series& series, std::span<const size_t> indexes);

// The median of the entries [first, end).
double MedianOf(const Series& series, size_t first, size_t end);

// The standard deviation of the noise, from how neighbours differ, so that a change of level does
// not count. 0 if there are too few values.
double Jitter(const Series& series);

// The lowest level that `series` holds for several steps: what a duration is when all is well.
double UsualLevel(const Series& series);

// The natural logarithm of the chance of at least `hits` in `trials`, negated.
double BinomialSurprise(size_t hits, size_t trials, double chance);

// A stretch in which most steps are flagged. Both ends are flagged.
struct Episode {
  size_t first = 0;
  size_t last = 0;
  // As above, for so dense a stretch anywhere in the series.
  double surprise = 0;
};

// Finds the stretches that `chance`, the rate of flags in healthy steps, does not explain.
std::vector<Episode> FindEpisodes(const std::vector<bool>& flags, double chance);

// `series` must hold a value.
v1::Trend MakeTrend(Series series);

}  // namespace tracectl
