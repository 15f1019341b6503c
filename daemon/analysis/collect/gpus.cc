#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/launches.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/index/nesting.h"
#include "daemon/query/events/scan.h"

namespace tracectl {
namespace {

// A kernel, copy or memset, clipped to the range.
struct Work {
  int64_t start_ns;
  int64_t end_ns;
  const SelectedStrip* strip;
  Row row;
  Role role;

  FoundEvent event() const { return {*strip, row}; }
};

// The length of the union of intervals that come sorted by start.
class IntervalUnion {
 public:
  void Add(const Work& work) {
    const int64_t from_ns = std::max(work.start_ns, reach_ns_);
    if (work.end_ns > from_ns) length_ns_ = SaturatingAdd(length_ns_, work.end_ns - from_ns);
    reach_ns_ = std::max(reach_ns_, work.end_ns);
  }
  int64_t length_ns() const { return length_ns_; }
  int64_t reach_ns() const { return reach_ns_; }

 private:
  int64_t length_ns_ = 0;
  int64_t reach_ns_ = kMinTime;
};

class GpuTimer {
 public:
  // Work must come sorted by start.
  void Add(const Work& work) {
    if (!first_) first_ = work;
    busy_.Add(work);
    (work.role == Role::kCopy ? memory_ : kernels_).Add(work);
    if (work.role != Role::kCopy) (work.role == Role::kCompute ? compute_ : comm_).Add(work);
  }

  void Describe(v1::BreakdownRow* row) const {
    v1::GpuTime& time = *row->mutable_time();
    time.set_span_ns(SaturatingAdd(busy_.reach_ns(), -first_->start_ns));
    time.set_idle_ns(time.span_ns() - busy_.length_ns());
    time.set_compute_ns(compute_.length_ns());
    time.set_comm_ns(comm_.length_ns());
    time.set_overlap_ns(compute_.length_ns() - (kernels_.length_ns() - comm_.length_ns()));
    time.set_memory_ns(memory_.length_ns());
    row->mutable_spot()->set_track_key(SpotOf(first_->event()).track_key());
    row->mutable_spot()->set_start_ns(first_->start_ns);
    row->mutable_spot()->set_dur_ns(time.span_ns());
  }

 private:
  std::optional<Work> first_;
  IntervalUnion busy_;
  IntervalUnion kernels_;
  IntervalUnion compute_;
  IntervalUnion comm_;
  IntervalUnion memory_;
};

void AppendWork(const Selection& selection, const SelectedStrip& strip, std::vector<Work>* works) {
  absl::flat_hash_map<uint32_t, Role> roles;
  for (const LabelCount& count : strip.strip().label_counts()) {
    const Role role = strip.segment->label(count.label).role;
    if (IsGpuWork(role)) roles[count.label] = role;
  }
  if (roles.empty()) return;
  const TimeRange range = selection.range();
  ScanStrip(selection, strip, range, [&](std::span<const Row> rows) {
    for (const Row& row : rows) {
      const auto role = roles.find(row.label);
      if (role == roles.end() || row.payload == kOpenDuration) continue;
      works->push_back({std::max(row.start_ns, range.begin_ns),
                        std::min(SliceEnd(row), range.end_ns), &strip, row, role->second});
    }
  });
}

// Some profilers record a device's communication as a process of its own.
void JoinCommunication(std::map<uint32_t, std::vector<Work>>* by_process) {
  const auto only_communicates = [](const auto& process) {
    return std::ranges::all_of(process.second, IsCommunication, &Work::role);
  };
  if (std::ranges::count_if(*by_process, std::not_fn(only_communicates)) != 1) return;
  std::vector<Work>& device = std::ranges::find_if_not(*by_process, only_communicates)->second;
  for (const auto& [process, works] : *by_process) {
    if (&works != &device) device.insert(device.end(), works.begin(), works.end());
  }
  std::erase_if(*by_process, only_communicates);
}

// The selected work of each of a trace's GPUs, by start.
std::map<uint32_t, std::vector<Work>> WorkByProcess(const Collection& from,
                                                    const WorkerTracks& trace) {
  std::map<uint32_t, std::vector<Work>> by_process;
  for (const SourceTrack& track : trace.Of(EventKind::kSlice, Device::kGpu)) {
    for (const SelectedStrip& any : StripsOf(track, from.selection.range())) {
      const SelectedStrip* strip = from.strips.Find(any.entry);
      if (strip != nullptr && !from.cancellation.requested()) {
        AppendWork(from.selection, *strip, &by_process[track.track().process]);
      }
    }
  }
  JoinCommunication(&by_process);
  for (auto& [process, works] : by_process) std::ranges::stable_sort(works, {}, &Work::start_ns);
  return by_process;
}

// The slices of one thread that cover at least half of `gap`, outermost first.
std::vector<FoundEvent> StackDuring(const SourceTrack& thread, TimeRange gap) {
  const int64_t half_ns = (gap.end_ns - gap.begin_ns + 1) / 2;
  const int64_t middle_ns = gap.begin_ns + half_ns - 1;
  std::vector<FoundEvent> stack;
  for (const SelectedStrip& strip : StripsOf(thread, {middle_ns, middle_ns + 1})) {
    StripCursor cursor(strip.strip(), {middle_ns, middle_ns + 1});
    for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
      for (const Row& row : rows) {
        const int64_t covered_ns =
            std::min(SliceEnd(row), gap.end_ns) - std::max(row.start_ns, gap.begin_ns);

        if (covered_ns >= half_ns && strip.segment->label(row.label).role != Role::kRecording) {
          stack.push_back({strip, row});
        }
      }
    }
  }
  std::ranges::sort(stack, NestsBefore, &FoundEvent::row);
  return stack;
}

std::vector<FoundEvent> CpuStackDuring(const WorkerTracks& trace,
                                       const std::optional<EventKey>& launch, TimeRange gap) {
  std::vector<FoundEvent> best;
  for (const SourceTrack& thread : trace.Of(EventKind::kSlice)) {
    std::vector<FoundEvent> stack = StackDuring(thread, gap);
    if (stack.empty()) continue;
    if (launch && launch->track == thread.index) return stack;
    // A thread that is in nothing but a call to the system is a helper asleep.
    if (LabelOf(stack.front()).role == Role::kCall) continue;
    if (best.empty() || static_cast<uint64_t>(stack.back().row.payload) <
                            static_cast<uint64_t>(best.back().row.payload)) {
      best = std::move(stack);
    }
  }
  return best;
}

void AddIdleGaps(const WorkerTracks& trace, const std::string& gpu, std::span<const Work> works,
                 size_t count, v1::Evidence* evidence) {
  std::vector<std::pair<int64_t, const Work*>> gaps;  // Their lengths, and the work after each.
  IntervalUnion busy;
  for (const Work& work : works) {
    if (&work != works.data() && work.start_ns > busy.reach_ns()) {
      gaps.emplace_back(SaturatingAdd(work.start_ns, -busy.reach_ns()), &work);
    }
    busy.Add(work);
  }
  count = std::min(count, gaps.size());
  std::ranges::partial_sort(gaps, gaps.begin() + count, std::greater());
  for (const auto& [length_ns, next] : std::span(gaps).first(count)) {
    const TimeRange idle{next->start_ns - length_ns, next->start_ns};
    const std::optional<EventKey> launch = LaunchOf(next->event());
    v1::IdleGap& gap = *evidence->add_idle_gaps();
    *gap.mutable_worker() = trace.worker;
    gap.set_gpu(gpu);
    gap.mutable_spot()->set_track_key(SpotOf(next->event()).track_key());
    gap.mutable_spot()->set_start_ns(idle.begin_ns);
    gap.mutable_spot()->set_dur_ns(length_ns);
    gap.set_next(std::string(LabelOf(next->event()).name));
    gap.set_already_launched(launch && launch->start_ns < idle.begin_ns);
    for (const FoundEvent& slice : CpuStackDuring(trace, launch, idle)) {
      gap.add_cpu_stack(std::string(LabelOf(slice).name));
    }
  }
}

void AddRows(const WorkerTracks& trace, const std::string& gpu, std::span<const Work> works,
             std::span<const Step> steps, v1::Evidence* evidence) {
  std::map<std::optional<size_t>, GpuTimer> by_step;
  for (const Work& work : works) {
    by_step[steps.empty() ? std::nullopt : StepAt(steps, LaunchTime(work.event()))].Add(work);
  }
  for (const auto& [step, timer] : by_step) {
    v1::BreakdownRow& row = *evidence->add_gpus();
    *row.mutable_worker() = trace.worker;
    row.set_gpu(gpu);
    row.set_source(trace.path());
    if (step) row.set_step(steps[*step].number);
    timer.Describe(&row);
  }
}

}  // namespace

void CollectGpus(const Collection& from, const v1::EvidenceRequest::Gpus& request,
                 v1::Evidence* evidence) {
  const auto collect = [&](const WorkerTracks& trace, v1::Evidence* part) {
    if (trace.from_log) return;
    const std::vector<Step> steps = request.by_step() ? FindSteps(trace, {}) : std::vector<Step>();
    for (const auto& [process, works] : WorkByProcess(from, trace)) {
      const std::string gpu = GpuName(trace.source->layout->processes[process]);
      AddRows(trace, gpu, works, steps, part);
      if (request.idle_gaps() > 0) AddIdleGaps(trace, gpu, works, request.idle_gaps(), part);
    }
  };
  CollectFromEachWorker(from, collect, evidence);
}

}  // namespace tracectl
