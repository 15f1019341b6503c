#include <map>
#include <vector>

#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/launches.h"
#include "daemon/analysis/collect/step_measures.h"
#include "daemon/analysis/collect/tallier.h"
#include "daemon/analysis/measures/tally.h"

namespace tracectl {
namespace {

v1::Tally TallyOf(const WorkerTracks& worker, const Step& step, const CpuFlows& flows) {
  const int64_t dur_ns = LengthOfStep(worker, step);
  v1::Tally tally;
  tally.add_durs_ns(dur_ns);
  tally.add_counts(1);
  v1::StatsRow& row = *tally.mutable_row();
  row.set_step(step.number);
  row.set_count(1);
  row.set_total_ns(dur_ns);
  row.set_self_ns(dur_ns);
  row.set_min_ns(dur_ns);
  row.set_max_ns(dur_ns);
  *row.mutable_longest() = SpotOf(step.anchor);
  row.set_gpu_ns(WorkOfStep(worker, step, flows));
  return tally;
}

}  // namespace

void CollectStepTallies(const Collection& from, const v1::EvidenceRequest::Tallies& request,
                        v1::Evidence* evidence) {
  TallySums sums;
  // The workers of a source are adjacent.
  const Source* source = nullptr;
  CpuFlows flows;
  for (const WorkerTracks& worker : from.workers) {
    if (from.cancellation.requested()) return;
    if (source != worker.source) {
      source = worker.source;
      flows = FindCpuFlows(*source, {.begin_ns = from.selection.range().begin_ns});
    }
    const std::vector<Step> steps = FindSteps(worker, {});
    for (const Step& step : steps) {
      if (!HasEnded(steps, step) || !from.selection.range().Contains(step.start_ns())) continue;
      v1::Tally tally = TallyOf(worker, step, flows);
      v1::StatsRow& row = *tally.mutable_row();
      if (worker.worker.has_rank() && GroupsBy(request, v1::StatsRequest::KEY_RANK)) {
        row.set_rank(worker.worker.rank());
      }
      const uint32_t attempt = AttemptOf(AttemptsOf(request, worker), &step);
      if (attempt > 0) row.set_attempt(attempt);
      sums[KeyOf(row)].Add(tally);
    }
  }
  for (const auto& [key, sum] : sums) *evidence->add_tallies() = sum.ToTally();
}

}  // namespace tracectl
