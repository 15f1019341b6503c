#include "daemon/analysis/collect/step_measures.h"

namespace tracectl {

const Step* StepOf(std::span<const Step> steps, const FoundEvent& event) {
  if (steps.empty()) return nullptr;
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
