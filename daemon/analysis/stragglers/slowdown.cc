#include "daemon/analysis/stragglers/slowdown.h"

#include <algorithm>
#include <span>
#include <vector>

#include "daemon/analysis/names.h"
#include "daemon/analysis/stragglers/delays.h"

namespace tracectl {
namespace {

constexpr double kLeastSlowdown = 1.1;

std::string PhaseThatGrewMost(const StepTable& table, std::span<const size_t> before,
                              std::span<const size_t> during, double least_growth_ns) {
  std::string name;
  for (const StepTable::Phase& phase : table.phases) {
    if (phase.occasional || phase.name == kStepName) continue;
    const Series typical = TypicalOf(phase, table.columns());
    const double growth_ns = MedianAt(typical, during) - MedianAt(typical, before);
    if (growth_ns > least_growth_ns) {
      least_growth_ns = growth_ns;
      name = phase.name;
    }
  }
  return name;
}

}  // namespace

std::optional<v1::Slowdown> FindSlowdown(const StepTable& table) {
  constexpr double kChanceOfSlowStep = 0.05;
  constexpr double kLeastSurprise = 5;
  const Series step_ns = table.Typical(&StepTable::Member::step_ns);
  const double usual_ns = UsualLevel(step_ns);
  const double limit_ns = std::max(usual_ns * kLeastSlowdown, usual_ns + 2.5 * Jitter(step_ns));
  std::vector<size_t> columns;
  std::vector<bool> slow;
  for (size_t column = 0; column < step_ns.size(); ++column) {
    if (table.disturbed[column] || !IsPresent(step_ns[column])) continue;
    columns.push_back(column);
    slow.push_back(step_ns[column] > limit_ns);
  }

  std::optional<v1::Slowdown> worst;
  double worst_cost_ns = 0;
  for (Episode episode : FindEpisodes(slow, kChanceOfSlowStep)) {
    if (episode.first < kLeastSlowSteps || episode.surprise < kLeastSurprise) continue;
    const auto before = std::span(columns).first(episode.first);
    auto during = std::span(columns).subspan(episode.first, episode.last - episode.first + 1);
    const double before_ns = MedianAt(step_ns, before);
    const double after_ns = MedianAt(step_ns, during);
    const double cost_ns = (after_ns - before_ns) * during.size();
    if (after_ns < before_ns * kLeastSlowdown || cost_ns <= worst_cost_ns) continue;
    // A step that noise made a little slow may come just before the real ones.
    while (step_ns[during.front()] < (before_ns + after_ns) / 2) during = during.subspan(1);
    worst_cost_ns = cost_ns;
    worst.emplace();
    worst->set_since_step(table.numbers[during.front()]);
    worst->set_before_ns(before_ns);
    worst->set_after_ns(after_ns);
    worst->set_phase(PhaseThatGrewMost(table, before, during, (after_ns - before_ns) / 3));
    size_t member = 0;
    while (!IsPresent(table.members[member].periods_ns[during.front()])) ++member;
    *worst->mutable_spot() = table.SpotOf(member, during.front());
  }
  return worst;
}

}  // namespace tracectl
