#include "daemon/analysis/stragglers/slowdown.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "daemon/analysis/stragglers/delays.h"

namespace tracectl {
namespace {

constexpr double kLeastSlowdown = 1.1;
// Among fewer steps than this, chance counts for more.
constexpr size_t kShortSeries = 20;
constexpr double kLeastSlowdownIfShort = 1.3;

std::string PhaseThatGrewMost(const StepTable& table, std::span<const size_t> before,
                              std::span<const size_t> during, double least_growth_ns) {
  std::string name;
  for (const StepTable::Phase& phase : table.phases) {
    if (phase.occasional || phase.role == Role::kStep) continue;
    const Series typical = TypicalOf(phase, table.columns());
    const double growth_ns = MedianAt(typical, during) - MedianAt(typical, before);
    if (growth_ns > least_growth_ns) {
      least_growth_ns = growth_ns;
      name = phase.name;
    }
  }
  return name;
}

// Replaces each value by its place among all, less the mean place, so that no outlier weighs much.
Series CentredRanks(const Series& values) {
  Series sorted = values;
  std::ranges::sort(sorted);
  Series ranks;
  for (const double value : values) {
    const auto [first, end] = std::ranges::equal_range(sorted, value);
    ranks.push_back(((first - sorted.begin()) - (sorted.end() - end)) / 2.0);
  }
  return ranks;
}

// The stretch [first, end) whose values stand highest above the rest by Wilcoxon's rank-sum test,
// with some steps before it. Unset if chance explains it.
std::optional<std::pair<size_t, size_t>> HighestStretch(const Series& values) {
  const size_t count = values.size();
  const size_t shortest = count < kShortSeries ? kLeastSlowSteps : 5;
  const Series ranks = CentredRanks(values);
  const double variance =
      std::inner_product(ranks.begin(), ranks.end(), ranks.begin(), 0.0) / count;
  // In squared standard deviations. A short series cannot reach four, however clear its change.
  double best = std::min(17.0, 0.7 * count);
  std::optional<std::pair<size_t, size_t>> stretch;
  for (size_t first = kLeastSlowSteps; first < count; ++first) {
    double sum = 0;
    for (size_t end = first + 1; ranks[first] > 0 && end <= count; ++end) {
      sum += ranks[end - 1];
      const double spread = variance * (end - first) * (count - (end - first)) / count;
      if (end - first < shortest || sum <= 0 || sum * sum <= best * spread) continue;
      best = sum * sum / spread;
      stretch = {first, end};
    }
  }
  return stretch;
}

// Ranks find a stretch but blur its start. This is the start, near `guess` or not, from which most
// values lie above `middle`.
size_t Onset(std::span<const double> values, size_t guess, double middle) {
  int balance = 0;
  int best = 0;
  for (size_t i = values.size(); i-- > 1;) {
    balance += values[i] > middle ? 1 : -1;
    if (balance <= best) continue;
    best = balance;
    guess = i;
  }
  return guess;
}

}  // namespace

std::optional<Rise> FindRise(const Series& step_ns) {
  // Differences too small to matter must not outrank a short, steep slowdown.
  const double floor_ns = UsualLevel(step_ns) * (1 + kLeastSlowdown) / 2;
  Series values;
  for (const double value : step_ns) values.push_back(std::max(value, floor_ns));
  const auto stretch = HighestStretch(values);
  if (!stretch) return std::nullopt;
  const auto [first, end] = *stretch;
  const double before_ns = MedianOf(step_ns, 0, first);
  const double after_ns = MedianOf(step_ns, first, end);
  if (after_ns <
      before_ns * (values.size() < kShortSeries ? kLeastSlowdownIfShort : kLeastSlowdown))
    return std::nullopt;
  return Rise{Onset(std::span(values).first(end), first, (before_ns + after_ns) / 2), end,
              before_ns, after_ns};
}

std::optional<v1::Slowdown> FindSlowdown(const StepTable& table) {
  const Series step_ns = table.Undisturbed(table.Typical(&StepTable::Member::step_ns));
  std::vector<size_t> columns;
  Series present_ns;
  for (size_t column = 0; column < step_ns.size(); ++column) {
    if (!IsPresent(step_ns[column])) continue;
    columns.push_back(column);
    present_ns.push_back(step_ns[column]);
  }
  const std::optional<Rise> rise = FindRise(present_ns);
  if (!rise) return std::nullopt;
  const auto [first, end, before_ns, after_ns] = *rise;
  const auto before = std::span(columns).first(first);
  const auto during = std::span(columns).subspan(first, end - first);

  v1::Slowdown slowdown;
  slowdown.set_since_step(table.numbers[columns[first]]);
  slowdown.set_before_ns(before_ns);
  slowdown.set_after_ns(after_ns);
  slowdown.set_phase(PhaseThatGrewMost(table, before, during, (after_ns - before_ns) / 3));
  size_t member = 0;
  while (!IsPresent(table.members[member].periods_ns[columns[first]])) ++member;
  *slowdown.mutable_spot() = table.SpotOf(member, columns[first]);
  return slowdown;
}

}  // namespace tracectl
