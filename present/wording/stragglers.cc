#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "present/wording/findings.h"
#include "present/wording/samples.h"
#include "present/wording/workers.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

using Report = v1::StragglerReport;

constexpr char kRecordTraces[] =
    "Trace at least 3 of the same steps on every rank, as 'tracectl profile' does for a job under "
    "'tracectl run'. The collectives then show who comes last.";

std::string InPhase(const std::string& phase) {
  return absl::StartsWith(phase, AfterPhase("")) ? phase : "in " + phase;
}

// Ranks that share a cause, such as those of one host, are named together.
std::string DescribeStragglers(const Report& report, const v1::Straggler& worst) {
  constexpr double kLeastAlikeShare = 0.7;
  std::vector<const v1::Worker*> alike;
  for (const v1::Straggler& row : report.stragglers()) {
    if (row.attempts_ago() == worst.attempts_ago() && row.phase() == worst.phase() &&
        row.lost_ns() >= kLeastAlikeShare * worst.lost_ns()) {
      alike.push_back(&row.worker());
    }
  }
  const bool past = worst.before_restart();
  const char* const hold = past ? " held" : alike.size() > 1 ? " hold" : " holds";
  std::string text = absl::StrCat(DescribeWorkers(alike), hold, " the others back",
                                  worst.phase().empty() ? "" : " " + InPhase(worst.phase()));
  if (worst.has_peer() && !worst.has_since_step()) {
    absl::StrAppend(&text, " over ", FormatDuration(worst.spot().dur_ns()));
  } else if (worst.has_since_step()) {
    absl::StrAppend(&text, past ? " from step " : " since step ", worst.since_step(), ": ",
                    FormatDuration(worst.delay_ns()), " late in each of ",
                    CountOf(worst.slow_steps(), "step"));
  }
  absl::StrAppend(&text, past ? ", which cost " : ", which has cost ",
                  FormatDuration(worst.lost_ns()), ".");
  return worst.worker().has_rank() && !past ? Capitalized(text) : text;
}

void WordObstacle(Report* report) {
  const v1::Comparison& compared = report->compared();
  std::string why;
  const char* advice = kRecordTraces;
  switch (compared.obstacle()) {
    case v1::Comparison::OBSTACLE_ONE_WORKER:
      why = absl::StrCat("only ", compared.only_worker().name(),
                         compared.from_logs()        ? " logs its steps"
                         : compared.sampled_ns() > 0 ? " was sampled"
                                                     : " was traced");
      if (compared.from_logs()) advice = kSampleAdvice;
      break;
    case v1::Comparison::OBSTACLE_FEW_STEPS:
      why = "the ranks have too few steps in common";
      if (compared.from_logs()) advice = "Choose a longer range, or wait for more steps.";
      break;
    case v1::Comparison::OBSTACLE_ALL_ALIKE: {
      const std::string& phase = report->slowdown().phase();
      why = absl::StrCat(phase.empty() ? "steps" : "the time " + InPhase(phase),
                         " grew on the ranks alike, so they wait there for one another or share "
                         "the cause");
      if (compared.from_collectives()) {
        advice =
            "No rank comes late to the collectives. Look at what all share: the network, the "
            "storage, or the work itself.";
      }
      break;
    }
    default:
      why =
          "none stands out, but traces are cut short or damaged, and may lack the calls that "
          "would show it";
  }
  report->set_finding(absl::StrCat("The evidence cannot tell which rank is slow: ", why, "."));
  report->set_advice(compared.sampled_ns() > 0 ? kProfileAdvice : advice);
  if (!report->has_slowdown()) return;
  const v1::Slowdown& slowdown = report->slowdown();
  absl::StrAppend(report->mutable_finding(), " Steps slowed from ",
                  FormatDuration(slowdown.before_ns()), " to ", FormatDuration(slowdown.after_ns()),
                  " at step ", slowdown.since_step(), ".");
}

void WordNoneFound(Report* report) {
  const v1::Comparison& compared = report->compared();
  report->set_finding(absl::StrCat(
      "Looked for a straggler among ", CountOf(compared.workers(), "rank"),
      compared.has_first_step()
          ? absl::StrCat(" in steps ", compared.first_step(), " to ", compared.last_step())
          : "",
      compared.sampled_ns() > 0
          ? " in the last " + FormatDuration(compared.sampled_ns()) + " of their samples"
          : "",
      ": none found."));
  if (const auto& heavy = compared.heavy_stage(); !heavy.empty()) {
    report->set_advice(absl::StrCat(
        "In every step, ", DescribeWorkers({heavy.data(), heavy.data() + heavy.size()}),
        " take longer than the rest", compared.heavy_phase().empty() ? "" : " in ",
        compared.heavy_phase(),
        ", as a heavier pipeline stage would. If the job has no such stage, look at their hosts."));
  } else if (const auto& missing = compared.missing_ranks(); !missing.empty()) {
    report->set_advice(absl::StrCat(Capitalized(NameRanks(missing)),
                                    " had no steps to compare, and may be the cause."));
  }
}

}  // namespace

void AddWording(Report* report) {
  report->clear_advice();
  const auto& rows = report->stragglers();
  const auto earlier = std::ranges::find_if(rows, &v1::Straggler::before_restart);
  if (earlier != rows.begin()) {
    report->set_finding(DescribeStragglers(*report, rows[0]));
  } else if (report->compared().obstacle() != v1::Comparison::OBSTACLE_UNSPECIFIED) {
    WordObstacle(report);
  } else {
    WordNoneFound(report);
  }
  if (earlier == rows.end()) return;
  absl::StrAppend(
      report->mutable_finding(),
      report->has_restart_ns() ? " Before the job was restarted, " : " In an earlier recording, ",
      DescribeStragglers(*report, *earlier));
}

}  // namespace tracectl
