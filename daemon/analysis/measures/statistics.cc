#include "daemon/analysis/measures/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

namespace tracectl {
namespace {

void DropAbsent(Series* series) {
  std::erase_if(*series, [](double value) { return !IsPresent(value); });
}

// The medians of `count` stretches of about equal length.
Series StretchMedians(const Series& series, size_t count) {
  Series medians;
  for (size_t i = 0; i < count; ++i) {
    medians.push_back(MedianOf(series, i * series.size() / count, (i + 1) * series.size() / count));
  }
  return medians;
}

}  // namespace

double Median(Series values) {
  DropAbsent(&values);
  if (values.empty()) return kAbsent;
  const auto middle = values.begin() + (values.size() - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

double MedianAt(const Series& series, std::span<const size_t> indexes) {
  Series values;
  values.reserve(indexes.size());
  for (const size_t index : indexes) values.push_back(series[index]);
  return Median(std::move(values));
}

double MedianOf(const Series& series, size_t first, size_t end) {
  return Median(Series(series.begin() + first, series.begin() + end));
}

double Jitter(const Series& series) {
  Series changes;
  double previous = kAbsent;
  for (const double value : series) {
    if (IsPresent(value)) changes.push_back(std::abs(value - std::exchange(previous, value)));
  }
  // Half of all draws from a normal distribution lie within 0.6745 deviations.
  return changes.size() < 3 ? 0 : Median(std::move(changes)) / (0.6745 * std::numbers::sqrt2);
}

double UsualLevel(const Series& series) {
  Series values = series;
  DropAbsent(&values);
  const size_t stretches = values.size() / (values.size() < 20 ? 3 : 5);
  if (stretches < 2) return Median(std::move(values));
  Series levels = StretchMedians(values, stretches);
  // The very lowest is partly luck, so all that lie within the noise of it count.
  const double highest = std::ranges::min(levels) + 2.5 * Jitter(values);
  std::erase_if(levels, [&](double level) { return level > highest; });
  return Median(std::move(levels));
}

double BinomialSurprise(size_t hits, size_t trials, double chance) {
  if (hits <= chance * trials) return 0;
  double log_exactly = hits * std::log(chance) + (trials - hits) * std::log1p(-chance);
  for (size_t i = 0; i < hits; ++i) log_exactly += std::log((trials - i) / (i + 1.0));
  // Each further term of the tail is at most this fraction of the one before.
  const double ratio = (trials - hits) / (hits + 1.0) * chance / (1 - chance);
  return std::max(0.0, -log_exactly + std::log1p(-ratio));
}

std::vector<Episode> FindEpisodes(const std::vector<bool>& flags, double chance) {
  // A cumulative sum of the log-likelihood ratio between flags at this rate and flags by chance.
  constexpr double kEpisodeRate = 0.7;
  constexpr double kLeastSurprise = 3;
  constexpr double kEndingDrop = 6;
  if (chance >= kEpisodeRate) return {};
  const double gain = std::log(kEpisodeRate / chance);
  const double loss = std::log((1 - chance) / (1 - kEpisodeRate));

  std::vector<Episode> episodes;
  for (size_t first = 0; first < flags.size(); ++first) {
    if (!flags[first]) continue;
    size_t last = first;
    double best = gain;
    double sum = gain;
    for (size_t i = first + 1; i < flags.size() && sum > std::max(0.0, best - kEndingDrop); ++i) {
      sum += flags[i] ? gain : -loss;
      if (sum > best) {
        best = sum;
        last = i;
      }
    }
    const double surprise = best - std::log(flags.size());
    if (surprise >= kLeastSurprise) episodes.push_back({first, last, surprise});
    first = last;
  }
  return episodes;
}

v1::Trend MakeTrend(Series series) {
  constexpr size_t kPoints = 24;
  DropAbsent(&series);
  v1::Trend trend;
  for (const double point : StretchMedians(series, std::min(kPoints, series.size()))) {
    trend.add_points(point);
  }
  trend.set_first(series.front());
  trend.set_last(series.back());
  trend.set_median(Median(std::move(series)));
  return trend;
}

}  // namespace tracectl
