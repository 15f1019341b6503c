// The answers that come as one report per run.

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "daemon/analysis/answers.h"
#include "daemon/analysis/measures/statistics.h"
#include "daemon/analysis/measures/wide_jobs.h"
#include "daemon/analysis/samples/leaks.h"
#include "daemon/analysis/stalls/report.h"
#include "daemon/analysis/stragglers/locate.h"
#include "daemon/analysis/stragglers/look_back.h"
#include "daemon/analysis/stragglers/report.h"
#include "daemon/analysis/stragglers/step_table.h"
#include "daemon/analysis/why/report.h"
#include "daemon/model/role.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr uint32_t kTopNames = 5;

// The last attempt and those that it took the place of, earliest first.
std::vector<const Attempt*> HistoryOf(const std::vector<Attempt>& attempts) {
  std::vector<const Attempt*> history;
  for (const Attempt& attempt : attempts) {
    if (history.empty() || !attempt.current) history.push_back(&attempt);
  }
  std::ranges::reverse(history);
  return history;
}

// A launcher that restarts the job by itself leaves little other sign of what happened.
void QuoteErrorBeforeRestart(const v1::Evidence& evidence, const std::vector<Attempt>& attempts,
                             v1::WhyReport* why) {
  if (!why->diagnoses().empty() || why->has_outlived()) return;
  for (const Attempt& attempt : attempts) {
    if (attempt.current) continue;
    for (const v1::WorkerTail* tail : attempt.Select(evidence.tails())) {
      for (const v1::Failure& failure : tail->failures()) NoteOutlived(failure, why);
    }
  }
}

// Unset if the run has neither steps nor samples.
absl::StatusOr<std::optional<v1::StragglerReport>> FindStragglers(
    const v1::Filter& filter, const v1::Evidence& evidence, const std::vector<Attempt>& attempts,
    bool heat_map, EvidenceSource collect) {
  std::optional<v1::StragglerReport> report = ReportStragglers(evidence, attempts, heat_map);
  if (!report) return report;
  RETURN_IF_ERROR(LookBack(filter, evidence, collect, &*report));
  RETURN_IF_ERROR(LocateDelays(collect, &*report));
  return report;
}

// The table has only the steps that several workers share, but one may have come further.
int64_t LastStepOf(const StepTable& table) {
  std::pair<uint32_t, int64_t> last = {0, INT64_MIN};  // Round and number.
  for (const StepTable::Member& member : table.members) {
    for (const v1::WorkerSteps* steps : member.evidence) {
      for (int i = 0; i < steps->numbers_size(); ++i) {
        if (!table.range.Contains(steps->starts_ns(i))) continue;
        last = std::max(last, {steps->rounds(i), steps->numbers(i)});
      }
    }
  }
  return last.second;
}

void SummariseSteps(const v1::Evidence& evidence, std::span<const Attempt* const> history,
                    v1::RunSummary* summary) {
  // Logs cover more of a run than traces do.
  const bool logged = std::ranges::any_of(evidence.steps(), &v1::WorkerSteps::from_log);
  Series even_ns;
  for (const Attempt* attempt : history) {
    std::vector<const v1::WorkerSteps*> own = attempt->Select(evidence.steps());
    std::erase_if(own, [&](const v1::WorkerSteps* steps) {
      return steps->total_steps() == 0 || steps->from_log() != logged ||
             !HasStepIn(*steps, attempt->range);
    });
    if (own.empty()) continue;
    const StepTable table = StepTable::Align(WitnessesAmong(own), attempt->range);
    if (!summary->has_first_step()) summary->set_first_step(table.numbers.front());
    summary->set_last_step(LastStepOf(table));
    // A sampled step counts as often as it stands for, so that the trend is even in time.
    const Series step_ns = table.Typical(&StepTable::Member::step_ns);
    const Series weights = table.Typical(&StepTable::Member::weights);
    for (size_t i = 0; i < step_ns.size(); ++i)
      even_ns.insert(even_ns.end(), weights[i], step_ns[i]);
  }
  // Steps have no length where their log tells no time.
  if (Median(even_ns) > 0) *summary->mutable_step_ns() = MakeTrend(std::move(even_ns));
}

absl::Status SummariseAttempts(const v1::Filter& filter, const v1::Evidence& evidence,
                               const std::vector<Attempt>& attempts, EvidenceSource collect,
                               v1::RunSummary* summary) {
  const std::vector<const Attempt*> history = HistoryOf(attempts);
  summary->set_attempts(history.size());
  summary->set_other_jobs(attempts.size() - history.size());
  SummariseSteps(evidence, history, summary);
  ASSIGN_OR_RETURN(auto stragglers,
                   FindStragglers(filter, evidence, attempts, /*heat_map=*/false, collect));
  if (stragglers) *summary->mutable_stragglers() = *std::move(stragglers);
  if (auto report = ReportStalls(evidence, attempts))
    *summary->mutable_stalls() = *std::move(report);
  *summary->mutable_why() =
      ReportWhy(summary->run().name(), summary->stalls(), summary->stragglers(),
                FindLeak(SampledJob::Of(evidence, attempts.front())));
  for (const Attempt* attempt : history) {
    const std::vector<const v1::LossCurve*> curves = attempt->Select(evidence.losses());
    if (curves.empty()) continue;
    // Ranks, and a log and a TensorBoard file, tell the same story. Take the fullest.
    const v1::LossCurve& fullest = *std::ranges::max(curves, {}, &v1::LossCurve::samples);
    *summary->mutable_loss() = fullest.trend();
    summary->set_loss_name(fullest.name());
  }
  return absl::OkStatus();
}

void KeepTopNames(v1::StatsResponse* top) {
  auto& rows = *top->mutable_rows();
  const auto recording = std::ranges::find(
      rows, RoleName(Role::kRecording),
      [](const v1::StatsRow& row) { return absl::string_view(row.label().role()); });
  if (recording != rows.end()) {
    top->mutable_all()->set_self_ns(top->all().self_ns() - recording->self_ns());
    rows.erase(recording);
  }
  if (std::cmp_greater(rows.size(), kTopNames)) rows.RemoveLast();
}

// The ranks of a wide job do much the same, and to total them all would take most of the time.
std::optional<int32_t> RankToStandForAll(const v1::Run& run, const v1::Filter& filter,
                                         const v1::Evidence& evidence) {
  constexpr uint64_t kMostEventsTotalled = 500'000;
  if (!filter.ranks().empty() || run.events() <= kMostEventsTotalled) return std::nullopt;
  std::vector<int32_t> ranks;
  for (const v1::WorkerSpan& span : evidence.spans()) {
    if (span.worker().has_rank() && (span.sampled() || (span.from_log() && span.has_steps()))) {
      ranks.push_back(span.worker().rank());
    }
  }
  if (ranks.size() <= kMostWorkersReadWhole) return std::nullopt;
  return std::ranges::min(ranks);
}

bool IsDamaged(const v1::Source& source) {
  return source.state() == v1::Source::STATE_PARTIAL ||
         source.state() == v1::Source::STATE_REFUSED ||
         std::ranges::count(source.diagnostics(), v1::Diagnostic::SEVERITY_SKIPPED,
                            &v1::Diagnostic::severity) > 0;
}

// Adds all that comes from the events of one run.
absl::Status SummariseRun(const v1::Filter& filter, EvidenceSource collect,
                          v1::RunSummary* summary) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = filter;
  wanted.mutable_tallies()->set_gpu_work_only(true);
  v1::BreakdownRequest breakdown;
  *breakdown.mutable_filter() = filter;
  *wanted.mutable_gpus() = EvidenceFor(breakdown);
  wanted.set_phases(true);
  wanted.mutable_tails();
  wanted.set_losses(true);
  wanted.mutable_samples()->set_history(true);
  ASSIGN_OR_RETURN(const RosteredEvidence rostered, CollectWithRoster(wanted, collect));
  const v1::Evidence& evidence = rostered.evidence;
  const auto collected = [&](const v1::EvidenceRequest&) -> absl::StatusOr<v1::Evidence> {
    v1::Evidence part;
    *part.mutable_tallies() = evidence.tallies();
    return part;
  };
  *summary->mutable_breakdown() = ConcludeBreakdown(breakdown, rostered);

  v1::StatsRequest top;
  *top.mutable_filter() = filter;
  top.set_limit(kTopNames + 1);
  const bool has_kernels = !evidence.tallies().empty();
  const std::optional<int32_t> stand_in =
      has_kernels ? std::nullopt : RankToStandForAll(summary->run(), filter, evidence);
  if (stand_in) top.mutable_filter()->add_ranks(*stand_in);
  top.set_order(has_kernels ? v1::StatsRequest::ORDER_TOTAL : v1::StatsRequest::ORDER_SELF);
  ASSIGN_OR_RETURN(*summary->mutable_top(),
                   has_kernels ? AnswerStats(top, collected) : AnswerStats(top, collect));

  KeepTopNames(summary->mutable_top());
  if (stand_in) summary->mutable_top()->mutable_all()->set_rank(*stand_in);

  for (const auto& [run, attempts] : rostered.attempts) {
    RETURN_IF_ERROR(SummariseAttempts(filter, evidence, attempts, collect, summary));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::StragglersResponse> AnswerStragglers(const v1::StragglersRequest& request,
                                                        EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  wanted.set_phases(true);
  wanted.mutable_samples()->set_history(true);
  ASSIGN_OR_RETURN(const RosteredEvidence rostered, CollectWithRoster(wanted, collect));
  v1::StragglersResponse response;
  for (const auto& [run, attempts] : rostered.attempts) {
    ASSIGN_OR_RETURN(auto report, FindStragglers(request.filter(), rostered.evidence, attempts,
                                                 request.heat_map(), collect));
    if (report) *response.add_reports() = *std::move(report);
  }
  *response.mutable_gaps() = rostered.evidence.gaps();
  return response;
}

absl::StatusOr<v1::StallsResponse> AnswerStalls(const v1::StallsRequest& request,
                                                EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  wanted.mutable_tails()->set_live_only(request.live_only());
  wanted.mutable_samples();
  ASSIGN_OR_RETURN(const RosteredEvidence rostered, CollectWithRoster(wanted, collect));
  std::optional<int64_t> patience_ns;
  if (request.has_patience_ns()) patience_ns = request.patience_ns();
  v1::StallsResponse response;
  for (const auto& [run, attempts] : rostered.attempts) {
    auto report = ReportStalls(rostered.evidence, attempts, patience_ns);
    if (report) *response.add_reports() = *std::move(report);
  }
  *response.mutable_gaps() = rostered.evidence.gaps();
  return response;
}

absl::StatusOr<v1::WhyResponse> AnswerWhy(const v1::WhyRequest& request, EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  wanted.mutable_tails()->set_live_only(request.live_only());
  wanted.set_phases(!request.failures_only());
  wanted.mutable_samples()->set_history(!request.failures_only());
  ASSIGN_OR_RETURN(const RosteredEvidence rostered, CollectWithRoster(wanted, collect));
  std::optional<int64_t> patience_ns;
  if (request.has_patience_ns()) patience_ns = request.patience_ns();
  v1::WhyResponse response;
  for (const auto& [run, attempts] : rostered.attempts) {
    const auto stalls = ReportStalls(rostered.evidence, attempts, patience_ns);
    ASSIGN_OR_RETURN(const auto stragglers, FindStragglers(request.filter(), rostered.evidence,
                                                           attempts, /*heat_map=*/false, collect));
    *response.add_reports() = ReportWhy(
        run, stalls.value_or(v1::StallReport()), stragglers.value_or(v1::StragglerReport()),
        FindLeak(SampledJob::Of(rostered.evidence, attempts.front())));
    QuoteErrorBeforeRestart(rostered.evidence, attempts, &*response.mutable_reports()->rbegin());
  }
  *response.mutable_gaps() = rostered.evidence.gaps();
  return response;
}

absl::StatusOr<v1::StacksResponse> AnswerStacks(const v1::StacksRequest& request,
                                                EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  wanted.mutable_samples();
  ASSIGN_OR_RETURN(const RosteredEvidence rostered, CollectWithRoster(wanted, collect));
  v1::StacksResponse response;
  for (const auto& [run, attempts] : rostered.attempts) {
    v1::StacksReport report = ReportStacks(rostered.evidence, attempts);
    if (!report.groups().empty()) *response.add_reports() = std::move(report);
  }
  *response.mutable_gaps() = rostered.evidence.gaps();
  return response;
}

absl::StatusOr<v1::SummaryResponse> AnswerSummary(const v1::SummaryRequest& request,
                                                  const v1::ListRunsResponse& runs,
                                                  const v1::ListSourcesResponse& sources,
                                                  EvidenceSource collect) {
  v1::SummaryResponse response;
  *response.mutable_gaps() = runs.gaps();
  const auto collect_noting_gaps = [&](const v1::EvidenceRequest& wanted) {
    absl::StatusOr<v1::Evidence> evidence = collect(wanted);
    if (evidence.ok()) response.mutable_gaps()->MergeFrom(evidence->gaps());
    return evidence;
  };
  if (request.filter().runs().empty()) response.set_other_runs(std::max(runs.runs_size() - 1, 0));
  for (int i = response.other_runs(); i < runs.runs_size(); ++i) {
    v1::RunSummary& summary = *response.add_runs();
    *summary.mutable_run() = runs.runs(i);
    v1::Filter filter = request.filter();
    filter.clear_runs();
    filter.add_runs(summary.run().name());
    RETURN_IF_ERROR(SummariseRun(filter, collect_noting_gaps, &summary));
    for (const v1::Source& source : sources.sources()) {
      if (source.run() == summary.run().name() && IsDamaged(source))
        *summary.add_damaged() = source;
    }
  }
  return response;
}

}  // namespace tracectl
