#include "daemon/analysis/stragglers/report.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "daemon/analysis/measures/phase_names.h"
#include "daemon/analysis/stragglers/collectives.h"
#include "daemon/analysis/stragglers/delays.h"
#include "daemon/analysis/stragglers/heat_map.h"
#include "daemon/analysis/stragglers/sampled.h"
#include "daemon/analysis/stragglers/slowdown.h"
#include "present/wording/findings.h"

namespace tracectl {
namespace {

using Report = v1::StragglerReport;

constexpr int32_t kMostListedRanks = 1 << 20;
constexpr size_t kMostAttemptsJudged = 16;

// The phase in which a late rank spent most time beyond its peers; null if none holds much of the
// delay.
const StepTable::Phase* PhaseOfLateness(const StepTable& steps, const Delay& delay, bool numbered) {
  std::vector<size_t> columns = delay.columns;
  if (!numbered) {
    columns.resize(steps.columns());
    std::iota(columns.begin(), columns.end(), 0);
  }
  const StepTable::Phase* longest = nullptr;
  double longest_ns = 0.4 * delay.delay_ns;
  for (const StepTable::Phase& phase : steps.phases) {
    Series times_ns;
    for (const Series& series : phase.self_ns) {
      times_ns.push_back(series.empty() ? 0 : std::fmax(0, MedianAt(series, columns)));
    }
    const double own_ns = std::exchange(times_ns[delay.member], kAbsent);
    const double excess_ns = own_ns - Median(times_ns);
    if (excess_ns > longest_ns) {
      longest_ns = excess_ns;
      longest = &phase;
    }
  }
  return longest;
}

bool IsWorkOfOneRank(const StepTable::Phase& phase) {
  return phase.occasional ||
         std::ranges::count_if(phase.self_ns, [](const Series& own) { return !own.empty(); }) < 2;
}

v1::Straggler DescribeDelay(const StepTable& table, const Delay& delay,
                            const StepTable::Phase* phase) {
  v1::Straggler row;
  *row.mutable_worker() = *table.members[delay.member].worker;
  row.set_phase(phase != nullptr ? phase->name : std::string(kWholeStep));
  row.set_lost_ns(delay.lost_ns);
  row.set_delay_ns(delay.delay_ns);
  if (table.numbered) {
    row.set_since_step(table.numbers[delay.columns.front()]);
    row.set_last_step(table.numbers[delay.columns.back()]);
  }
  double slow_steps = 0;
  for (const size_t column : delay.columns)
    slow_steps += table.members[delay.member].weights[column];
  row.set_slow_steps(slow_steps);
  *row.mutable_spot() = table.SpotOf(delay.member, delay.columns.front(),
                                     phase != nullptr ? phase->track_keys[delay.member] : "");
  return row;
}

// A rank that all wait for looks innocent if its evidence is missing.
void AddMissingRanks(const StepTable& table, v1::Comparison* compared) {
  const v1::Worker& last = *table.members.back().worker;
  if (!last.has_rank() || last.rank() > kMostListedRanks) return;
  int32_t next = 0;
  for (const StepTable::Member& member : table.members) {
    for (; next < member.worker->rank(); ++next) compared->add_missing_ranks(next);
    next = member.worker->rank() + 1;
  }
}

void AddHeavyStage(const StepTable& table, const Delays& delays, v1::Comparison* compared) {
  for (size_t index = 0; index < table.phases.size(); ++index) {
    if (table.phases[index].waiting || delays.excess[index].heavy_stage.empty()) continue;
    for (const size_t member : delays.excess[index].heavy_stage) {
      *compared->add_heavy_stage() = *table.members[member].worker;
    }
    compared->set_heavy_phase(table.phases[index].name);
    return;
  }
}

v1::Comparison::Obstacle FindObstacle(const StepTable& table, const Report& report) {
  const auto is_cut = [](const StepTable::Member& member) {
    return std::ranges::any_of(member.evidence, &v1::WorkerSteps::cut);
  };
  if (!report.stragglers().empty()) return v1::Comparison::OBSTACLE_UNSPECIFIED;
  if (table.members.size() == 1) return v1::Comparison::OBSTACLE_ONE_WORKER;
  if (table.undisturbed() < kLeastSlowSteps) return v1::Comparison::OBSTACLE_FEW_STEPS;
  if (report.has_slowdown()) return v1::Comparison::OBSTACLE_ALL_ALIKE;
  return std::ranges::any_of(table.members, is_cut) ? v1::Comparison::OBSTACLE_CUT_TRACES
                                                    : v1::Comparison::OBSTACLE_UNSPECIFIED;
}

Report::Verdict VerdictOf(const Report& report) {
  if (!report.stragglers().empty()) return Report::VERDICT_FOUND;
  return report.compared().obstacle() == v1::Comparison::OBSTACLE_UNSPECIFIED
             ? Report::VERDICT_NONE_FOUND
             : Report::VERDICT_CANNOT_TELL;
}

void GiveVerdict(const StepTable& table, const Delays& delays, bool from_collectives,
                 Report* report) {
  v1::Comparison& compared = *report->mutable_compared();
  compared.set_obstacle(FindObstacle(table, *report));
  compared.set_from_logs(table.members.front().evidence.front()->from_log());
  compared.set_from_collectives(from_collectives);
  compared.set_workers(table.members.size());
  if (table.members.size() == 1) *compared.mutable_only_worker() = *table.members.front().worker;
  if (table.numbered) {
    compared.set_first_step(table.numbers.front());
    compared.set_last_step(table.numbers.back());
  }
  AddHeavyStage(table, delays, &compared);
  AddMissingRanks(table, &compared);
  report->set_verdict(VerdictOf(*report));
}

void AddClockOffsets(const StepTable& steps, const MatchedCollectives& matched, Report* report) {
  for (size_t member = 0; member < steps.members.size(); ++member) {
    if (!matched.clock_offsets_ns[member]) continue;
    v1::ClockOffset& offset = *report->add_clock_offsets();
    *offset.mutable_worker() = *steps.members[member].worker;
    offset.set_offset_ns(*matched.clock_offsets_ns[member]);
  }
}

// Judges either the logs or the traces of a run.
Report Judge(std::span<const v1::WorkerSteps* const> evidence, TimeRange attempt, bool heat_map) {
  const StepTable steps = StepTable::Align(evidence, attempt);
  const std::optional<MatchedCollectives> matched = MatchCollectives(steps);
  const StepTable& table = matched ? matched->lateness : steps;
  const Delays delays = FindDelays(table);

  Report report;
  report.set_run(evidence.front()->worker().run());
  for (const Delay& delay : delays.found) {
    const StepTable::Phase* phase =
        matched ? PhaseOfLateness(steps, delay, table.numbered) : &table.phases[delay.phase];
    if (phase != nullptr && IsWorkOfOneRank(*phase)) continue;
    v1::Straggler& row = *report.add_stragglers() = DescribeDelay(table, delay, phase);
    row.set_from_collectives(matched.has_value());
  }
  const std::vector<const v1::WorkerSteps*> witnesses = WitnessesAmong(evidence);
  if (auto slowdown = witnesses.size() < evidence.size()
                          ? FindSlowdown(StepTable::Align(witnesses, attempt))
                          : FindSlowdown(steps)) {
    *report.mutable_slowdown() = *std::move(slowdown);
  }
  if (matched) AddClockOffsets(steps, *matched, &report);
  if (heat_map) *report.mutable_heat_map() = MakeHeatMap(table, delays);
  GiveVerdict(table, delays, matched.has_value(), &report);
  return report;
}

bool HasRowOf(const Report& report, const v1::Worker& worker) {
  return std::ranges::any_of(report.stragglers(), [&](const v1::Straggler& row) {
    return row.worker().name() == worker.name();
  });
}

// Logs cover more steps, so they have the word unless the traces see what they cannot.
Report Combine(Report logs, Report traces) {
  const bool traces_decide =
      logs.stragglers().empty() &&
      (!traces.stragglers().empty() ||
       (logs.verdict() == Report::VERDICT_CANNOT_TELL &&
        traces.verdict() == Report::VERDICT_NONE_FOUND && !logs.has_slowdown()));
  if (traces_decide) {
    if (logs.has_slowdown()) *traces.mutable_slowdown() = logs.slowdown();
    return traces;
  }
  for (const v1::Straggler& row : traces.stragglers()) {
    if (!HasRowOf(logs, row.worker())) *logs.add_stragglers() = row;
  }
  std::stable_sort(logs.mutable_stragglers()->begin(), logs.mutable_stragglers()->end(),
                   [](const auto& a, const auto& b) { return a.lost_ns() > b.lost_ns(); });
  *logs.mutable_clock_offsets() = traces.clock_offsets();
  return logs;
}

// Unset if there are no steps in `attempt`.
std::optional<Report> JudgeAttempt(std::span<const v1::WorkerSteps* const> evidence,
                                   TimeRange attempt, bool heat_map) {
  std::vector<const v1::WorkerSteps*> logs;
  std::vector<const v1::WorkerSteps*> traces;
  for (const v1::WorkerSteps* steps : evidence) {
    if (HasStepIn(*steps, attempt)) {
      (steps->from_log() ? logs : traces).push_back(steps);
    }
  }
  if (logs.empty() && traces.empty()) return std::nullopt;
  if (logs.empty() || traces.empty()) return Judge(logs.empty() ? traces : logs, attempt, heat_map);
  return Combine(Judge(logs, attempt, heat_map), Judge(traces, attempt, heat_map));
}

// Samples see every rank, but only of late, and not what its GPU does.
Report CombineWithSamples(std::optional<Report> rest, Report samples) {
  if (rest) {
    const bool found = !samples.stragglers().empty();
    if (!found && (!rest->stragglers().empty() || rest->compared().from_collectives()))
      return *rest;
    for (const v1::Straggler& row : rest->stragglers()) {
      if (!HasRowOf(samples, row.worker())) *samples.add_stragglers() = row;
    }
    if (rest->has_slowdown() && !samples.has_slowdown())
      *samples.mutable_slowdown() = rest->slowdown();
    if (rest->has_heat_map()) *samples.mutable_heat_map() = rest->heat_map();
    *samples.mutable_clock_offsets() = rest->clock_offsets();
  }
  v1::Comparison& compared = *samples.mutable_compared();
  if (samples.stragglers().empty() && samples.has_slowdown()) {
    compared.set_obstacle(v1::Comparison::OBSTACLE_ALL_ALIKE);
  } else if (samples.stragglers().empty() && compared.has_only_worker()) {
    compared.set_obstacle(v1::Comparison::OBSTACLE_ONE_WORKER);
  }
  samples.set_verdict(VerdictOf(samples));
  return samples;
}

void AddOtherAttempt(const Report& other, const Attempt& attempt, uint32_t attempts_ago,
                     Report* report) {
  for (const v1::Straggler& given : other.stragglers()) {
    v1::Straggler& row = *report->add_stragglers() = given;
    row.set_attempts_ago(attempts_ago);
    row.set_before_restart(!attempt.current);
    report->set_verdict(Report::VERDICT_FOUND);
  }
}

}  // namespace

std::optional<Report> ReportStragglers(const v1::Evidence& evidence,
                                       std::span<const Attempt> attempts, bool heat_map) {
  std::optional<Report> report;
  for (size_t i = 0; i < std::min(attempts.size(), kMostAttemptsJudged); ++i) {
    const Attempt& attempt = attempts[i];
    std::optional<Report> own =
        JudgeAttempt(attempt.Select(evidence.steps()), attempt.range, heat_map && !report);
    if (std::optional<Report> sampled = CompareSamples(SampledJob::Of(evidence, attempt))) {
      own = CombineWithSamples(std::move(own), *std::move(sampled));
    }
    if (!own) continue;
    for (v1::Straggler& row : *own->mutable_stragglers()) {
      // A log that went on after a restart names only the host that its worker had last.
      if (i > 0 && attempts[i - 1].Has(row.worker())) row.mutable_worker()->clear_host();
    }
    if (report) {
      AddOtherAttempt(*own, attempt, i, &*report);
      continue;
    }
    report = std::move(own);
    const bool logged =
        std::ranges::any_of(attempt.Select(evidence.spans()), &v1::WorkerSpan::from_log);
    if (logged && attempt.range.begin_ns != kMinTime)
      report->set_restart_ns(attempt.range.begin_ns);
  }
  if (!report) return std::nullopt;
  auto& rows = *report->mutable_stragglers();
  std::stable_partition(rows.pointer_begin(), rows.pointer_end(),
                        [](const v1::Straggler* row) { return !row->before_restart(); });
  AddWording(&*report);
  return report;
}

}  // namespace tracectl
