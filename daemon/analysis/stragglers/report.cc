#include "daemon/analysis/stragglers/report.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/names.h"
#include "daemon/analysis/stragglers/attempts.h"
#include "daemon/analysis/stragglers/collectives.h"
#include "daemon/analysis/stragglers/delays.h"
#include "daemon/analysis/stragglers/heat_map.h"
#include "daemon/analysis/stragglers/slowdown.h"
#include "daemon/analysis/workers.h"
#include "util/text/ranks.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

using Report = v1::StragglerReport;

constexpr int32_t kMostListedRanks = 1 << 20;
constexpr char kRecordPhases[] =
    "Log the start and end of each phase on every rank, or record a profiler trace of at least 3 "
    "of the same steps on each.";
constexpr char kRecordTraces[] =
    "Record a profiler trace of at least 3 of the same steps on every rank: its collectives show "
    "who comes last.";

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
  row.set_phase(phase != nullptr ? phase->name : std::string(kStepName));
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

std::string InPhase(const std::string& phase) {
  return absl::StartsWith(phase, AfterPhase("")) ? phase : "in " + phase;
}

std::string DescribeSlowdown(const v1::Slowdown& slowdown) {
  return absl::StrCat("Steps slowed from ", FormatDuration(slowdown.before_ns()), " to ",
                      FormatDuration(slowdown.after_ns()), " at step ", slowdown.since_step());
}

// Ranks that share a cause, such as those of one host, are named together.
std::string DescribeStragglers(const Report& report, bool in_the_past = false) {
  const v1::Straggler& worst = report.stragglers(0);
  std::vector<const v1::Worker*> alike;
  for (const v1::Straggler& row : report.stragglers()) {
    if (row.phase() == worst.phase() && row.lost_ns() > 0.7 * worst.lost_ns()) {
      alike.push_back(&row.worker());
    }
  }
  const char* const hold = in_the_past ? " held" : alike.size() > 1 ? " hold" : " holds";
  std::string text =
      absl::StrCat(DescribeWorkers(alike), hold, " the others back ", InPhase(worst.phase()));
  if (worst.has_since_step()) {
    absl::StrAppend(&text, in_the_past ? " from step " : " since step ", worst.since_step(), ": ",
                    FormatDuration(worst.delay_ns()), " late in each of ",
                    CountOf(worst.slow_steps(), "step"));
  }
  absl::StrAppend(&text, in_the_past ? ", which cost " : ", which has cost ",
                  FormatDuration(worst.lost_ns()), ".");
  if (worst.worker().has_rank() && !in_the_past) text[0] = 'R';
  return text;
}

// A rank that all wait for looks innocent if its evidence is missing.
std::string DescribeMissingRanks(const StepTable& table) {
  std::vector<int32_t> missing;
  int32_t next = 0;
  for (const StepTable::Member& member : table.members) {
    if (!member.worker->has_rank() || member.worker->rank() > kMostListedRanks) return "";
    for (; next < member.worker->rank(); ++next) missing.push_back(next);
    next = member.worker->rank() + 1;
  }
  if (missing.empty()) return "";
  return absl::StrCat(missing.size() > 1 ? "Ranks " : "Rank ", FormatRanks(missing),
                      " had no steps to compare, and may be the cause.");
}

std::string DescribeHeavyStage(const StepTable& table, const Delays& delays) {
  for (size_t index = 0; index < table.phases.size(); ++index) {
    const StepTable::Phase& phase = table.phases[index];
    if (phase.waiting || delays.excess[index].heavy_stage.empty()) continue;
    std::vector<const v1::Worker*> workers;
    for (const size_t member : delays.excess[index].heavy_stage) {
      workers.push_back(table.members[member].worker);
    }
    return absl::StrCat("In every step, ", DescribeWorkers(workers), " take longer than the rest",
                        phase.name.empty() ? "" : " in ", phase.name,
                        ", as a heavier pipeline stage would. If the job has no such stage, look "
                        "at their hosts.");
  }
  return "";
}

void CannotTell(absl::string_view why, absl::string_view advice, Report* report) {
  report->set_verdict(Report::VERDICT_CANNOT_TELL);
  report->set_finding(absl::StrCat("The evidence cannot tell which rank is slow: ", why, "."));
  if (report->has_slowdown()) {
    absl::StrAppend(report->mutable_finding(), " ", DescribeSlowdown(report->slowdown()), ".");
  }
  report->set_advice(std::string(advice));
}

void GiveVerdict(const StepTable& table, const Delays& delays, bool from_collectives,
                 Report* report) {
  const bool from_log = table.members.front().evidence.front()->from_log();

  if (!report->stragglers().empty()) {
    report->set_verdict(Report::VERDICT_FOUND);
    report->set_finding(DescribeStragglers(*report));
  } else if (table.members.size() == 1) {
    CannotTell(absl::StrCat("only ", table.members.front().worker->name(),
                            from_log ? " logs its steps" : " was traced"),
               from_log ? kRecordPhases : kRecordTraces, report);
  } else if (table.undisturbed() < kLeastSlowSteps) {
    CannotTell("the ranks have too few steps in common",
               from_log ? "Choose a longer range, or wait for more steps." : kRecordTraces, report);
  } else if (report->has_slowdown()) {
    const std::string& phase = report->slowdown().phase();
    CannotTell(absl::StrCat(phase.empty() ? "steps" : "the time " + InPhase(phase),
                            " grew on the ranks alike, so they wait there for one another or share "
                            "the cause"),
               from_collectives ? "No rank comes late to the collectives. Look at what all share: "
                                  "the network, the storage, or the work itself."
                                : kRecordTraces,
               report);
  } else if (std::ranges::any_of(table.members, [](const StepTable::Member& member) {
               return std::ranges::any_of(member.evidence, &v1::WorkerSteps::cut);
             })) {
    CannotTell(
        "none stands out, but traces are cut short or damaged, and may lack the calls that "
        "would show it",
        kRecordTraces, report);
  } else {
    report->set_verdict(Report::VERDICT_NONE_FOUND);
    report->set_finding(absl::StrCat(
        "Looked for a straggler among ", CountOf(table.members.size(), "rank"),
        table.numbered
            ? absl::StrCat(" in steps ", table.numbers.front(), " to ", table.numbers.back())
            : "",
        ": none found."));
    report->set_advice(DescribeHeavyStage(table, delays));
    if (report->advice().empty()) report->set_advice(DescribeMissingRanks(table));
  }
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
  if (auto slowdown = FindSlowdown(steps)) *report.mutable_slowdown() = *std::move(slowdown);
  if (matched) AddClockOffsets(steps, *matched, &report);
  if (heat_map) *report.mutable_heat_map() = MakeHeatMap(table, delays);
  GiveVerdict(table, delays, matched.has_value(), &report);
  return report;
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
    const auto same = [&](const auto& known) {
      return known.worker().name() == row.worker().name();
    };
    if (std::ranges::none_of(logs.stragglers(), same)) *logs.add_stragglers() = row;
  }
  if (!logs.stragglers().empty()) {
    std::stable_sort(logs.mutable_stragglers()->begin(), logs.mutable_stragglers()->end(),
                     [](const auto& a, const auto& b) { return a.lost_ns() > b.lost_ns(); });
    logs.set_finding(DescribeStragglers(logs));
  }
  *logs.mutable_clock_offsets() = traces.clock_offsets();
  return logs;
}

// Unset if there are no steps in `attempt`.
std::optional<Report> JudgeAttempt(std::span<const v1::WorkerSteps* const> evidence,
                                   TimeRange attempt, bool heat_map) {
  std::vector<const v1::WorkerSteps*> logs;
  std::vector<const v1::WorkerSteps*> traces;
  for (const v1::WorkerSteps* steps : evidence) {
    if (std::ranges::any_of(steps->starts_ns(), [&](int64_t ns) { return attempt.Contains(ns); })) {
      (steps->from_log() ? logs : traces).push_back(steps);
    }
  }
  if (logs.empty() && traces.empty()) return std::nullopt;
  if (logs.empty() || traces.empty()) return Judge(logs.empty() ? traces : logs, attempt, heat_map);
  return Combine(Judge(logs, attempt, heat_map), Judge(traces, attempt, heat_map));
}

void AddEarlierAttempt(const Report& earlier, bool from_logs, Report* report) {
  if (earlier.stragglers().empty()) return;
  if (report->stragglers().empty() || !report->stragglers().rbegin()->before_restart()) {
    absl::StrAppend(report->mutable_finding(),
                    from_logs ? " Before the job was restarted, " : " In an earlier recording, ",
                    DescribeStragglers(earlier, /*in_the_past=*/true));
  }
  report->set_verdict(Report::VERDICT_FOUND);
  for (const v1::Straggler& row : earlier.stragglers()) {
    (*report->add_stragglers() = row).set_before_restart(true);
  }
}

}  // namespace

Report ReportStragglers(std::span<const v1::WorkerSteps* const> evidence, bool heat_map) {
  const bool from_logs = std::ranges::any_of(evidence, &v1::WorkerSteps::from_log);
  std::optional<Report> report;
  for (const TimeRange& attempt : FindAttempts(evidence)) {
    std::optional<Report> own = JudgeAttempt(evidence, attempt, heat_map && !report);
    if (!own) continue;
    if (report) {
      AddEarlierAttempt(*own, from_logs, &*report);
    } else {
      report = std::move(own);
      if (from_logs && attempt.begin_ns != kMinTime) report->set_restart_ns(attempt.begin_ns);
    }
  }
  return std::move(report).value_or(Report());
}

}  // namespace tracectl
