#include <algorithm>
#include <utility>
#include <vector>

#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/restarts.h"
#include "daemon/analysis/collect/sampled_process.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/analysis/measures/statistics.h"

namespace tracectl {
namespace {

constexpr size_t kStepsForSpanPace = 32;

void DescribeSteps(const WorkerTracks& worker, const Rhythm& rhythm,
                   std::span<const FoundEvent> anchors, v1::WorkerSpan* span) {
  ArgsReader args;
  const std::optional<int64_t> first = GivenNumber(anchors.front(), &args);
  const std::optional<int64_t> last = GivenNumber(anchors.back(), &args);
  // Numbers that start again with each epoch say nothing about which job this is.
  if (first && first <= last && (anchors.size() > 1 || !worker.from_log)) {
    span->set_first_step(*first);
    span->set_last_step(*last);
    span->set_first_step_ns(EndOf(anchors.front()));
  }
  if (!worker.from_log || anchors.size() < kStepsForSpanPace) return;
  Series steps_ns;
  for (const Step& step : NumberSteps(worker, rhythm, anchors.last(kStepsForSpanPace), &args)) {
    steps_ns.push_back(step.step_ns());
  }
  span->set_step_ns(Median(std::move(steps_ns)));
}

}  // namespace

void CollectSpans(const Collection& from, size_t most_steps, v1::Evidence* evidence) {
  const int64_t end_ns = from.selection.range().end_ns;
  const auto collect = [&](const WorkerTracks& worker, v1::Evidence* part) {
    const SourceInfo& info = worker.source->info;
    const Extent extent = worker.extent();
    if (!extent.empty() && extent.first_ns >= end_ns) return;
    v1::WorkerSpan& span = *part->add_spans();
    *span.mutable_worker() = worker.worker;
    span.set_from_log(worker.from_log);
    span.set_path(worker.path());
    span.set_local_rank(worker.process->local_rank.value_or(0));
    span.set_relative_clock(info.clock == Clock::kRelative);
    span.set_modified_ns(info.modified_ns);
    if (extent.empty()) return;
    span.mutable_extent()->set_first_ns(extent.first_ns);
    span.mutable_extent()->set_last_ns(std::min(extent.last_ns, end_ns));
    if (worker.sampled) {
      span.set_sampled(true);
      span.set_world_size(SampledProcess(worker).WorldSize());
      return;
    }

    if (!worker.from_log && most_steps != SIZE_MAX) return;  // A trace tells nothing of a stall.
    const Rhythm rhythm = FindRhythm(worker);
    const std::vector<FoundEvent> anchors = FindLastAnchors(worker, rhythm, end_ns, most_steps);
    if (anchors.empty()) return;
    span.set_has_steps(true);
    DescribeSteps(worker, rhythm, anchors, &span);
    for (const size_t index : FindRestarts(worker, anchors, from.job_ends)) {
      v1::WorkerSpan::Restart& restart = *span.add_restarts();
      restart.set_start_ns(anchors[index].row.start_ns);
      restart.set_previous_start_ns(anchors[index - 1].row.start_ns);
    }
  };
  CollectFromEachWorker(from, collect, evidence);
}

}  // namespace tracectl
