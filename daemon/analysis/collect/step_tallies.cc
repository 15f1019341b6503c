#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/launches.h"
#include "daemon/analysis/collect/step_measures.h"
#include "daemon/analysis/collect/tallier.h"
#include "daemon/analysis/measures/tally.h"

namespace tracectl {
namespace {

// One worker's step. There may be millions, so it is far smaller than a tally.
struct TakenStep {
  auto keys() const { return std::tie(attempt, number, rank); }

  uint32_t attempt;
  std::optional<int32_t> rank;  // Where that is a key.
  int64_t number;
  int64_t dur_ns;
  int64_t gpu_ns;
  FoundEvent anchor;
};

std::deque<TakenStep> FindTakenSteps(const Collection& from,
                                     const v1::EvidenceRequest::Tallies& request) {
  const SharedDetails::Scope scope(from.workers.size() > 1 ? &from.shared_details : nullptr);
  std::deque<TakenStep> taken;
  // A step that is both traced and logged counts once, by its trace, which tells more.
  std::vector<const WorkerTracks*> traces_first;
  for (const WorkerTracks& worker : from.workers) traces_first.push_back(&worker);
  std::ranges::stable_sort(traces_first, {}, &WorkerTracks::from_log);
  std::multimap<std::tuple<absl::string_view, int32_t, int64_t>, TimeRange> traced;
  // The workers of a source are adjacent.
  const Source* source = nullptr;
  CpuFlows flows;
  for (const WorkerTracks* own : traces_first) {
    const WorkerTracks& worker = *own;
    if (from.cancellation.requested()) break;
    if (source != worker.source) {
      source = worker.source;
      flows = FindCpuFlows(*source, {.begin_ns = from.selection.range().begin_ns});
    }
    std::optional<int32_t> rank;
    if (worker.worker.has_rank() && GroupsBy(request, v1::StatsRequest::KEY_RANK)) {
      rank = worker.worker.rank();
    }
    const auto* attempts = AttemptsOf(request, worker);
    const std::vector<Step> steps = FindAllSteps(worker, from.job_ends);
    for (const Step& step : steps) {
      if (!HasEnded(steps, step) || !from.selection.range().Contains(step.start_ns())) continue;
      const std::tuple<absl::string_view, int32_t, int64_t> key(worker.worker.run(),
                                                                worker.worker.rank(), step.number);
      const auto is_same = [&](const auto& other) {
        return other.second.begin_ns <= step.end_ns && step.start_ns() <= other.second.end_ns;
      };
      if (!worker.from_log) {
        traced.emplace(key, TimeRange{step.start_ns(), step.end_ns});
      } else if (const auto [first, end] = traced.equal_range(key);
                 std::any_of(first, end, is_same)) {
        continue;
      }
      taken.push_back({AttemptOf(attempts, &step), rank, step.number, LengthOfStep(worker, step),
                       WorkOfStep(worker, step, flows), step.anchor});
    }
  }
  return taken;
}

// They have the same keys. `tally` is only passed in so that its memory is used again.
TallySum SumOf(const auto& steps, v1::Tally& tally) {
  const TakenStep& first = steps.front();
  const TakenStep& longest = *std::ranges::max_element(steps, {}, &TakenStep::dur_ns);
  tally.clear_durs_ns();
  tally.clear_counts();
  v1::StatsRow& row = *tally.mutable_row();
  row.Clear();
  if (first.attempt > 0) row.set_attempt(first.attempt);
  if (first.rank) row.set_rank(*first.rank);
  row.set_step(first.number);
  row.set_count(steps.size());
  row.set_min_ns(first.dur_ns);
  row.set_max_ns(longest.dur_ns);
  *row.mutable_longest() = SpotOf(longest.anchor);
  for (const TakenStep& step : steps) {
    tally.add_durs_ns(step.dur_ns);
    tally.add_counts(1);
    row.set_total_ns(SaturatingAdd(row.total_ns(), step.dur_ns));
    row.set_gpu_ns(SaturatingAdd(row.gpu_ns(), step.gpu_ns));
    row.set_min_ns(std::min(row.min_ns(), step.dur_ns));
  }
  row.set_self_ns(row.total_ns());
  TallySum sum;
  sum.Add(tally);
  return sum;
}

}  // namespace

void CollectStepTallies(const Collection& from, const v1::EvidenceRequest::Tallies& request,
                        v1::Evidence* evidence) {
  std::deque<TakenStep> taken = FindTakenSteps(from, request);
  if (!std::ranges::is_sorted(taken, {}, &TakenStep::keys)) {
    std::ranges::stable_sort(taken, {}, &TakenStep::keys);
  }
  TallyKeeper keeper(request);
  v1::Tally tally;
  while (!taken.empty() && !from.cancellation.requested()) {
    const auto end = std::ranges::find_if(
        taken, [&](const TakenStep& step) { return step.keys() != taken.front().keys(); });
    keeper.Add(SumOf(std::ranges::subrange(taken.begin(), end), tally));
    taken.erase(taken.begin(), end);
  }
  keeper.Finish(evidence);
}

}  // namespace tracectl
