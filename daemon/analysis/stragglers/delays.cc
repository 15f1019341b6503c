#include "daemon/analysis/stragglers/delays.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "util/parallel.h"

namespace tracectl {
namespace {

// The chance, in a healthy job, that noise alone makes any rank look slow in any phase.
constexpr double kFalseAlarmChance = 0.001;
// A rank must cost this share of the time from its first slow step to its last.
constexpr double kLeastLostShare = 0.02;
// Steps that grew by this share of a delay felt all of it, and the rest is noise.
constexpr double kLeastFeltShare = 0.8;
// A finer sieve also catches noise, so its delay counts only if it costs clearly more.
constexpr double kLeastGainOfFinerSieve = 1.25;

// When a step counts as slow. The first finds large delays even if they are rare, the second small
// ones that last.
struct Sieve {
  double noises;
  double step_share;
  double least_chance;  // Of a slow step on a healthy rank, however quiet its peers are.
};
constexpr Sieve kSieves[] = {{6, 0.10, 0.005}, {2.5, 0.02, 0.02}};

// A member's steps in one phase, less those that it lacks.
struct Sifted {
  std::vector<size_t> columns;
  std::vector<bool> slow;
  size_t slow_count = 0;

  double rate() const { return slow.empty() ? kAbsent : 1.0 * slow_count / slow.size(); }
};

// `periods_ns` is absent in the columns to pass over.
Sifted Sift(const PhaseExcess::OfMember& member, const Sieve& sieve, const Series& periods_ns) {
  Sifted sifted;
  for (size_t column = 0; column < member.excess_ns.size(); ++column) {
    if (!IsPresent(member.excess_ns[column]) || !IsPresent(periods_ns[column])) continue;
    const bool slow = member.excess_ns[column] > std::max(sieve.noises * member.noise_ns,
                                                          sieve.step_share * periods_ns[column]);
    sifted.columns.push_back(column);
    sifted.slow.push_back(slow);
    sifted.slow_count += slow;
  }
  return sifted;
}

// For each member, how often its healthy peers have a slow step.
Series ChanceOfSlowStep(const std::vector<Sifted>& members, const Sieve& sieve) {
  Series rates;
  for (const Sifted& member : members) rates.push_back(member.rate());
  // Far above what chance gives even a few dozen steps, so that only a culprit is left out.
  const double highest_healthy = 3 * Median(rates) + 0.25;
  double slow = 0;
  double steps = 0;
  for (const Sifted& member : members) {
    if (!(member.rate() <= highest_healthy)) continue;
    slow += member.slow_count;
    steps += member.slow.size();
  }
  Series chances;
  for (const Sifted& member : members) {
    const bool pooled = member.rate() <= highest_healthy;
    const double rate = (slow - (pooled ? member.slow_count : 0)) /
                        std::max(1.0, steps - (pooled ? member.slow.size() : 0));
    chances.push_back(std::clamp(rate, sieve.least_chance, 0.99));
  }
  return chances;
}

// The columns in which a member was slow, or none if chance explains them.
std::vector<size_t> SlowColumns(const Sifted& sifted, double chance, double least_surprise,
                                bool episodes_only) {
  if (sifted.slow_count < kLeastSlowSteps) return {};
  std::vector<size_t> in_episodes;
  double surprise = 0;
  size_t slow_in_episodes = 0;
  for (const Episode& episode : FindEpisodes(sifted.slow, chance)) {
    surprise = std::max(surprise, episode.surprise);
    for (size_t i = episode.first; i <= episode.last; ++i) {
      in_episodes.push_back(sifted.columns[i]);
      slow_in_episodes += sifted.slow[i];
    }
  }
  const double overall = BinomialSurprise(sifted.slow_count, sifted.slow.size(), chance);
  if (std::max(surprise, episodes_only ? 0 : overall) < least_surprise) return {};

  // Slow steps outside the episodes belong to the delay only if they too are more than chance.
  constexpr double kLeastScatterSurprise = 7;
  const double scatter = BinomialSurprise(sifted.slow_count - slow_in_episodes,
                                          sifted.slow.size() - in_episodes.size(), chance);
  if (!in_episodes.empty() && scatter < kLeastScatterSurprise) return in_episodes;
  std::vector<size_t> all;
  for (size_t i = 0; i < sifted.slow.size(); ++i) {
    if (sifted.slow[i]) all.push_back(sifted.columns[i]);
  }
  return all;
}

// Disturbed steps prove nothing, but those next to slow ones and just as slow belong to the delay.
void AddDisturbedNeighbours(const StepTable& table, const Series& excess_ns, Delay* delay) {
  std::set<size_t> columns(delay->columns.begin(), delay->columns.end());
  const auto belongs = [&](size_t column) {
    return column < table.columns() && table.disturbed[column] &&
           excess_ns[column] > delay->delay_ns / 2;
  };
  for (const size_t slow : delay->columns) {
    for (size_t column = slow + 1; belongs(column); ++column) columns.insert(column);
    for (size_t column = slow - 1; belongs(column); --column) columns.insert(column);
  }
  delay->columns.assign(columns.begin(), columns.end());
}

// Fills in the size and the cost of a delay. Returns false if it held no one back.
bool Weigh(const StepTable& table, const PhaseExcess::OfMember& excess, Delay* delay) {
  const StepTable::Member& member = table.members[delay->member];
  const double half_ns = MedianAt(excess.excess_ns, delay->columns) / 2;
  std::erase_if(delay->columns, [&](size_t column) { return excess.excess_ns[column] < half_ns; });
  if (delay->columns.size() < kLeastSlowSteps) return false;
  delay->delay_ns = MedianAt(excess.excess_ns, delay->columns);

  // Slack, such as a light pipeline stage has, absorbs a delay, and then steps grow less than it.
  const double usual_ns = UsualLevel(member.periods_ns);
  const double growth_ns = MedianAt(member.periods_ns, delay->columns) - usual_ns;
  const bool absorbed = !excess.always_slow && growth_ns < kLeastFeltShare * delay->delay_ns;
  const double felt = absorbed ? growth_ns / delay->delay_ns : 1;
  AddDisturbedNeighbours(table, excess.excess_ns, delay);
  for (const size_t column : delay->columns) {
    const double most_ns = table.disturbed[column] ? delay->delay_ns : member.periods_ns[column];
    delay->lost_ns += felt * std::min(excess.excess_ns[column], most_ns) * member.weights[column];
  }
  double during_ns = 0;
  for (size_t column = delay->columns.front(); column <= delay->columns.back(); ++column) {
    if (IsPresent(member.weights[column])) during_ns += usual_ns * member.weights[column];
  }
  return delay->lost_ns >= kLeastLostShare * std::max(during_ns, 10 * usual_ns);
}

std::vector<Delay> FindInPhase(const StepTable& table, size_t phase, const PhaseExcess& excess,
                               const Series& periods_ns) {
  const size_t tests = table.members.size() * table.phases.size() * std::size(kSieves);
  const double least_surprise = std::log(tests / kFalseAlarmChance);
  std::vector<std::optional<Delay>> by_member(table.members.size());
  for (const Sieve& sieve : kSieves) {
    std::vector<Sifted> sifted;
    sifted.reserve(excess.members.size());
    for (const auto& member : excess.members) sifted.push_back(Sift(member, sieve, periods_ns));
    const Series chances = ChanceOfSlowStep(sifted, sieve);
    for (size_t member = 0; member < sifted.size(); ++member) {
      // Between phases, a delay in every tenth step is likely a checkpoint that is not logged.
      Delay delay{member, phase,
                  SlowColumns(sifted[member], chances[member], least_surprise,
                              /*episodes_only=*/table.phases[phase].between)};
      if (Weigh(table, excess.members[member], &delay) &&
          (!by_member[member] ||
           delay.lost_ns > kLeastGainOfFinerSieve * by_member[member]->lost_ns)) {
        by_member[member] = std::move(delay);
      }
    }
  }
  std::vector<Delay> found;
  for (std::optional<Delay>& delay : by_member) {
    if (delay) found.push_back(*std::move(delay));
  }
  return found;
}

// How much more work most members have than a delayed one in `columns`, before its phase.
double MajoritysExtraWork(const StepTable& table, const Delays& delays, const Delay& delay,
                          std::span<const size_t> columns) {
  const StepTable::Phase& own = table.phases[delay.phase];
  const bool always = delays.excess[delay.phase].members[delay.member].always_slow;
  Series work_ns(table.members.size(), 0);
  for (size_t index = 0; index < table.phases.size(); ++index) {
    const StepTable::Phase& phase = table.phases[index];
    if (phase.waiting || (!always && (phase.occasional || phase.offset_ns > own.offset_ns)))
      continue;
    for (size_t member = 0; member < work_ns.size(); ++member) {
      const Series& series =
          always ? phase.self_ns[member] : delays.excess[index].members[member].rise_ns;
      if (!series.empty()) work_ns[member] += std::fmax(0, MedianAt(series, columns));
    }
  }
  const double own_ns = std::exchange(work_ns[delay.member], kAbsent);
  for (size_t member = 0; member < work_ns.size(); ++member) {
    if (delays.excess[delay.phase].members[member].always_slow) work_ns[member] = kAbsent;
  }
  return Median(work_ns) - own_ns;
}

// Whether a member takes long in a waiting phase only because most others have more work before it.
bool WaitsForTheMajority(const StepTable& table, const Delays& delays, const Delay& delay) {
  if (!table.phases[delay.phase].waiting) return false;
  const double extra_ns = MajoritysExtraWork(table, delays, delay, delay.columns);
  // A light pipeline stage also gains in backward, which does not count here.
  if (delays.excess[delay.phase].members[delay.member].always_slow) {
    return extra_ns > delay.delay_ns / 5;
  }
  if (!(extra_ns > delay.delay_ns / 2)) return false;
  // A wait cannot begin before its cause does.
  std::vector<size_t> onsets = delay.columns;
  std::erase_if(
      onsets, [&](size_t column) { return std::ranges::binary_search(delay.columns, column - 1); });
  return std::abs(MajoritysExtraWork(table, delays, delay, onsets)) > extra_ns / 10;
}

// The share of `a`'s steps that are `b`'s too, or follow one of them.
double SharedSteps(const Delay& a, const Delay& b) {
  const auto in_b = [&](size_t column) {
    return std::ranges::binary_search(b.columns, column) ||
           std::ranges::binary_search(b.columns, column - 1);
  };
  return 1.0 * std::ranges::count_if(a.columns, in_b) / a.columns.size();
}

// In how many steps two delays disagree, if `second` lags by `lag` steps.
size_t Disagreement(const Delay& first, const Delay& second, size_t lag, size_t columns) {
  size_t count = second.columns.size();
  for (const size_t column : first.columns) {
    if (column + lag == columns) continue;
    count += std::ranges::binary_search(second.columns, column + lag) ? -1 : 1;
  }
  return count;
}

// The earlier phase of a step comes first, unless its delays follow the other's by a step.
bool ComesFirst(const StepTable& table, const Delay& a, const Delay& b) {
  const bool a_is_earlier = std::pair(table.phases[a.phase].offset_ns, a.phase) <
                            std::pair(table.phases[b.phase].offset_ns, b.phase);
  const Delay& early = a_is_earlier ? a : b;
  const Delay& late = a_is_earlier ? b : a;
  const bool wraps =
      Disagreement(late, early, 1, table.columns()) < Disagreement(late, early, 0, table.columns());
  return a_is_earlier != wraps;
}

// Whether `effect` is the wait for `cause`, or is so much smaller that it hides behind it.
bool Explains(const StepTable& table, const std::vector<size_t>& found_by_phase, const Delay& cause,
              const Delay& effect) {
  // A rank that turns slow stops waiting, so its waits before that stand out.
  if (cause.member == effect.member && table.phases[effect.phase].waiting &&
      !table.phases[cause.phase].waiting)
    return true;
  if (effect.delay_ns > 1.5 * cause.delay_ns) return false;
  const bool dwarfed = effect.delay_ns < 0.2 * cause.delay_ns;
  if (!dwarfed && (cause.phase == effect.phase || cause.member == effect.member)) return false;
  if (SharedSteps(effect, cause) < 0.7) return false;
  if (dwarfed) return true;
  const StepTable::Phase& first = table.phases[cause.phase];
  const StepTable::Phase& second = table.phases[effect.phase];
  if (first.waiting != second.waiting) return second.waiting;
  if (second.role == Role::kInput) return false;
  if (first.role == Role::kInput) return true;
  // A wait lasts as long as its cause does.
  if (effect.columns.size() < 0.7 * cause.columns.size()) return false;
  // Many wait for few.
  if (found_by_phase[cause.phase] != found_by_phase[effect.phase]) {
    return found_by_phase[cause.phase] < found_by_phase[effect.phase];
  }
  return ComesFirst(table, cause, effect);
}

}  // namespace

Delays FindDelays(const StepTable& table) {
  const Series periods_ns = table.Undisturbed(table.Typical(&StepTable::Member::periods_ns));
  const double step_ns = UsualLevel(periods_ns);
  Delays delays{.excess = std::vector<PhaseExcess>(table.phases.size())};
  std::vector<std::vector<Delay>> by_phase(table.phases.size());
  ParallelFor(table.phases.size(), [&](size_t phase, int) {
    if (table.phases[phase].occasional) return;
    delays.excess[phase] = MeasureExcess(table, table.phases[phase], step_ns);
    by_phase[phase] = FindInPhase(table, phase, delays.excess[phase], periods_ns);
  });

  std::vector<Delay> candidates;
  std::vector<size_t> found_by_phase;
  for (const std::vector<Delay>& of_phase : by_phase) {
    found_by_phase.push_back(of_phase.size());
    candidates.insert(candidates.end(), of_phase.begin(), of_phase.end());
  }
  for (const Delay& delay : candidates) {
    const auto explains = [&](const Delay& cause) {
      return Explains(table, found_by_phase, cause, delay);
    };
    if (std::ranges::none_of(candidates, explains) && !WaitsForTheMajority(table, delays, delay)) {
      delays.found.push_back(delay);
    }
  }
  std::ranges::stable_sort(delays.found, std::greater(), &Delay::lost_ns);
  return delays;
}

}  // namespace tracectl
