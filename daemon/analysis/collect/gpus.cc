#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "daemon/analysis/collect/call_site.h"
#include "daemon/analysis/collect/collective_calls.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/gpu_work.h"
#include "daemon/analysis/collect/idle_causes.h"
#include "daemon/analysis/collect/steps.h"

namespace tracectl {
namespace {

class GpuTimer {
 public:
  // Work must come sorted by start.
  void Add(const GpuWork& work) {
    if (!first_) first_ = work;
    busy_.Add(work.time);
    (work.role == Role::kCopy ? memory_ : kernels_).Add(work.time);
    if (work.role != Role::kCopy) (work.role == Role::kCompute ? compute_ : comm_).Add(work.time);
  }

  void Describe(v1::BreakdownRow* row) const {
    *row->mutable_spot() = SpotOnStream({first_->time.begin_ns, busy_.reach_ns()}, first_->event);
    v1::GpuTime& time = *row->mutable_time();
    time.set_span_ns(row->spot().dur_ns());
    time.set_idle_ns(time.span_ns() - busy_.length_ns());
    time.set_compute_ns(compute_.length_ns());
    time.set_comm_ns(comm_.length_ns());
    time.set_overlap_ns(compute_.length_ns() - (kernels_.length_ns() - comm_.length_ns()));
    time.set_memory_ns(memory_.length_ns());
  }

 private:
  std::optional<GpuWork> first_;
  IntervalUnion busy_;
  IntervalUnion kernels_;
  IntervalUnion compute_;
  IntervalUnion comm_;
  IntervalUnion memory_;
};

class LongestGaps {
 public:
  explicit LongestGaps(size_t count) : count_(count) {}

  void Add(TimeRange gap, const GpuWork& next) {
    if (gaps_.size() == count_ && (count_ == 0 || LengthOf(gap) <= gaps_.rbegin()->first)) return;
    gaps_.emplace(LengthOf(gap), std::pair(gap, next));
    if (gaps_.size() > count_) gaps_.erase(std::prev(gaps_.end()));
  }

  void Describe(const WorkerTracks& trace, const std::string& gpu, v1::Evidence* evidence) const {
    for (const auto& [length_ns, entry] : gaps_) {
      const auto& [idle, next] = entry;
      v1::IdleGap& gap = *evidence->add_idle_gaps();
      *gap.mutable_worker() = trace.worker;
      gap.set_gpu(gpu);
      *gap.mutable_spot() = SpotOnStream(idle, next.event);
      gap.set_next(std::string(LabelOf(next.event).name));
      gap.set_already_launched(next.launch_ns() < idle.begin_ns);
      for (const FoundEvent& slice : CpuStackDuring(trace, next.launch_thread(), idle)) {
        gap.add_cpu_stack(std::string(LabelOf(slice).name));
      }
    }
  }

 private:
  const size_t count_;
  std::multimap<int64_t, std::pair<TimeRange, GpuWork>, std::greater<>> gaps_;  // By length.
};

// `waits` is null unless the causes of idling are wanted.
void CollectGpu(const Collection& from, const v1::EvidenceRequest::Gpus& request,
                const WorkerTracks& trace, const TracedGpu& gpu, std::span<const Step> steps,
                const CpuWaits* waits, v1::Evidence* evidence) {
  std::map<std::optional<size_t>, GpuTimer> timers;  // By step.
  LongestGaps longest(request.idle_gaps());
  CollectiveRecorder collectives(from, trace, steps);
  std::optional<IdleSplitter> splitter;
  if (waits != nullptr) splitter.emplace(from, trace, *waits);
  const bool by_step = request.by_step() && !steps.empty();
  IntervalUnion busy;
  ForEachGpuWork(from, gpu, [&](const GpuWork& work) {
    if (const TimeRange gap{busy.reach_ns(), work.time.begin_ns};
        !timers.empty() && gap.begin_ns < gap.end_ns) {
      longest.Add(gap, work);
      if (splitter) splitter->AddGap(gap, work);
    }
    busy.Add(work.time);
    timers[by_step ? StepAt(steps, work.launch_ns()) : std::nullopt].Add(work);
    if (request.collectives()) collectives.Add(work);
  });
  for (const auto& [step, timer] : timers) {
    v1::BreakdownRow& row = *evidence->add_gpus();
    *row.mutable_worker() = trace.worker;
    row.set_gpu(gpu.name);
    row.set_source(trace.path());
    if (step) row.set_step(steps[*step].number);
    timer.Describe(&row);
  }
  longest.Describe(trace, gpu.name, evidence);
  collectives.Describe(gpu.name, evidence);
  if (splitter) splitter->Describe(evidence);
}

}  // namespace

void CollectGpus(const Collection& from, const v1::EvidenceRequest::Gpus& request,
                 v1::Evidence* evidence) {
  const auto collect = [&](const WorkerTracks& trace, v1::Evidence* part) {
    if (trace.from_log || trace.sampled) return;
    const std::vector<Step> steps =
        request.by_step() || request.collectives() ? FindSteps(trace, {}) : std::vector<Step>();
    const std::vector<TracedGpu> gpus = FindGpus(from, trace);
    std::optional<CpuWaits> waits;
    if (request.idle_causes() && !gpus.empty()) {
      waits = CpuWaits::Find(trace, from.selection.range());
    }
    for (const TracedGpu& gpu : gpus) {
      CollectGpu(from, request, trace, gpu, steps, waits ? &*waits : nullptr, part);
    }
    // A CPU only enqueues the collectives that a GPU runs.
    if (request.collectives() && part->collectives().empty()) {
      CollectiveRecorder collectives(from, trace, steps);
      collectives.AddCpuCalls();
      collectives.Describe("", part);
    }
  };
  CollectFromEachWorker(from, collect, evidence);
}

}  // namespace tracectl
