#include "daemon/analysis/collect/step_measures.h"

#include <algorithm>

namespace tracectl {

std::vector<Step> FindAllSteps(const WorkerTracks& worker, const JobEnds& job_ends) {
  std::vector<Step> steps = FindSteps(worker, {});
  EndStepsAtRestarts(worker, steps, job_ends);
  return steps;
}

const Step* StepOf(std::span<const Step> steps, const FoundEvent& event) {
  if (steps.empty()) return nullptr;
  // A step's line comes at its end, so by their time its figures would go to the next one.
  const bool is_slice = event.strip.entry->kind == EventKind::kSlice;
  if (event.strip.process().logged && event.strip.source == steps.front().anchor.strip.source &&
      (!is_slice || event.row.payload == 0)) {
    const auto later = std::ranges::upper_bound(
        steps, event.row.ordinal, {}, [](const Step& step) { return step.anchor.row.ordinal; });
    const Step* logged = later == steps.begin() ? nullptr : &later[-1];
    if (!is_slice || (logged != nullptr && logged->anchor.row == event.row)) return logged;
  }
  const bool on_gpu = event.strip.track().device == Device::kGpu;
  const auto index = event.strip.process().logged
                         ? StepOfLogged(steps, event)
                         : StepAt(steps, on_gpu ? LaunchTime(event) : event.row.start_ns);
  return index ? &steps[*index] : nullptr;
}

bool HasEnded(std::span<const Step> steps, const Step& step) {
  // Where a phase begins each step, only the next step tells its end.
  return !IsOpen(step.anchor) &&
         (&step != &steps.back() || LabelOf(step.anchor).role == Role::kStep);
}

int64_t LengthOfStep(const WorkerTracks& worker, const Step& step) {
  // A trace's steps are each recorded, so one that skips numbers does not stand for several.
  return worker.from_log ? step.step_ns() : step.anchor.row.payload;
}

int64_t WorkOfStep(const WorkerTracks& worker, const Step& step, const CpuFlows& flows) {
  int64_t work_ns = 0;
  for (const SourceTrack& track : worker.tracks) {
    if (track.source != worker.source) continue;
    work_ns = SaturatingAdd(work_ns, WorkLaunchedIn(flows.launches[track.index],
                                                    {step.start_ns(), EndOf(step.anchor)}));
  }
  return work_ns;
}

}  // namespace tracectl
