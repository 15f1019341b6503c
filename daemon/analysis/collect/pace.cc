#include "daemon/analysis/collect/pace.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "daemon/analysis/collect/gpu_work.h"
#include "daemon/analysis/collect/step_measures.h"
#include "daemon/analysis/roster/workers.h"
#include "daemon/index/nesting.h"
#include "daemon/query/events/scan.h"
#include "daemon/query/filter/even_buckets.h"
#include "daemon/query/keys.h"
#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

double LifeOf(const v1::Extent& extent) {
  return static_cast<double>(extent.last_ns()) - static_cast<double>(extent.first_ns());
}

void AddStepTimes(const WorkerTracks& worker, std::span<const Step> steps, const EvenBuckets& grid,
                  v1::StepTimes* times) {
  std::vector<int64_t> all_ns;
  for (const Step& step : steps) {
    if (!HasEnded(steps, step)) continue;
    const bool marked = LabelOf(step.anchor).role == Role::kStep;
    const int64_t dur_ns = marked ? step.anchor.row.payload : step.period_ns();
    const int64_t step_ns = all_ns.emplace_back(LengthOfStep(worker, step));
    if (step.start_ns() >= grid.range.end_ns || step.end_ns < grid.range.begin_ns) continue;
    const int last = times->numbers_size() - 1;
    if (last >= 0 && times->starts_ns(last) >= grid.range.begin_ns &&
        grid.IndexOf(times->starts_ns(last)) == grid.IndexOf(step.start_ns())) {
      if (step_ns <= times->step_ns(last)) continue;
      for (auto* column : {times->mutable_numbers(), times->mutable_starts_ns(),
                           times->mutable_durs_ns(), times->mutable_step_ns()}) {
        column->RemoveLast();
      }
    }
    times->add_numbers(step.number);
    times->add_starts_ns(step.start_ns());
    times->add_durs_ns(std::max(dur_ns, step_ns));
    times->add_step_ns(step_ns);
  }
  if (all_ns.empty()) return;
  const auto middle = all_ns.begin() + static_cast<ptrdiff_t>(all_ns.size() / 2);
  std::ranges::nth_element(all_ns, middle);
  times->set_median_ns(*middle);
  times->set_track_key(SpotOf(steps.front().anchor).track_key());
}

void CollectStepTimes(const Collection& from, const EvenBuckets& grid, v1::PaceResponse* pace) {
  std::vector<std::pair<v1::StepTimes, const WorkerTracks*>> offered;
  for (const WorkerTracks& worker : from.workers) {
    v1::StepTimes& times = offered.emplace_back(v1::StepTimes(), &worker).first;
    *times.mutable_worker() = worker.worker;
    TimelineExtent::WriteExtent(worker.extent(), &times);
  }
  std::ranges::stable_sort(offered, OutlivesOrPrecedes, &decltype(offered)::value_type::first);
  for (auto& [times, worker] : offered) {
    if (from.cancellation.requested() || RanWithAny(times, pace->steps())) continue;
    AddStepTimes(*worker, FindAllSteps(*worker, from.job_ends), grid, &times);
    if (!times.numbers().empty()) *pace->add_steps() = std::move(times);
  }
}

// How much of each bucket some intervals cover. They must come sorted by start.
class Coverage {
 public:
  explicit Coverage(const EvenBuckets& grid) : grid_(grid), covered_ns_(grid.count) {}

  void Add(TimeRange interval) {
    // These count from the start of the range.
    auto [from_ns, to_ns] = covered_.Add(
        {interval.begin_ns - grid_.range.begin_ns, interval.end_ns - grid_.range.begin_ns});
    while (from_ns < to_ns) {
      const int64_t part_ns =
          std::min(to_ns - from_ns, grid_.bucket_ns - from_ns % grid_.bucket_ns);
      covered_ns_[from_ns / grid_.bucket_ns] += part_ns;
      from_ns += part_ns;
    }
  }

  // Rounded up, so that no work goes unseen.
  std::string Bytes() const {
    std::string bytes;
    for (const int64_t covered_ns : covered_ns_) {
      const double share = static_cast<double>(covered_ns) / static_cast<double>(grid_.bucket_ns);
      bytes += static_cast<char>(static_cast<uint8_t>(std::ceil(255 * share)));
    }
    return bytes;
  }

 private:
  const EvenBuckets& grid_;
  std::vector<int64_t> covered_ns_;
  IntervalUnion covered_;
};

// Leaves `load` empty if the GPU did no work.
void MeasureLoad(const Collection& from, const WorkerTracks& trace, const TracedGpu& gpu,
                 const EvenBuckets& grid, v1::GpuLoad* load) {
  Coverage busy(grid);
  Coverage working(grid);
  // ForEachGpuWork would also look up each launch.
  for (OrderedScan scan(from.selection, gpu.strips, from.cancellation); scan.Next();) {
    const Row& row = scan.row();
    const Role role = scan.strip().segment->label(row.label).role;
    if (!IsGpuWork(role) || row.payload == kOpenDuration) continue;
    const TimeRange time{std::max(row.start_ns, grid.range.begin_ns),
                         std::min(SliceEnd(row), grid.range.end_ns)};
    busy.Add(time);
    if (!IsCommunication(role)) working.Add(time);
  }
  const std::string bytes = busy.Bytes();
  const size_t first = bytes.find_first_not_of('\0');
  if (first == std::string::npos) return;
  const size_t count = bytes.find_last_not_of('\0') + 1 - first;
  const SelectedStrip& stream = gpu.strips.front();
  *load->mutable_worker() = trace.worker;
  load->set_gpu(gpu.name);
  load->set_track_key(TrackKey(stream.source->info.id, stream.entry->track));
  load->set_first_bucket(first);
  load->set_busy(bytes.substr(first, count));
  load->set_working(working.Bytes().substr(first, count));
}

}  // namespace

bool OutlivesOrPrecedes(const v1::StepTimes& a, const v1::StepTimes& b) {
  if (LifeOf(a.extent()) != LifeOf(b.extent())) return LifeOf(a.extent()) > LifeOf(b.extent());
  return WorkerBefore(a.worker(), b.worker());
}

bool RanWithAny(const v1::StepTimes& worker,
                const google::protobuf::RepeatedPtrField<v1::StepTimes>& chosen) {
  const int64_t middle_ns = std::midpoint(worker.extent().first_ns(), worker.extent().last_ns());
  return std::ranges::any_of(chosen, [&](const v1::StepTimes& other) {
    return other.extent().first_ns() <= middle_ns && middle_ns <= other.extent().last_ns();
  });
}

absl::Status CollectPace(const Collection& from, const v1::PaceRequest& request,
                         v1::PaceResponse* pace) {
  ASSIGN_OR_RETURN(const EvenBuckets grid,
                   EvenBuckets::Cut(from.selection.range(), request.buckets()));
  pace->set_begin_ns(grid.range.begin_ns);
  pace->set_bucket_ns(grid.bucket_ns);
  if (request.steps()) CollectStepTimes(from, grid, pace);
  if (!request.gpus()) return absl::OkStatus();
  std::vector<std::pair<const WorkerTracks*, TracedGpu>> gpus;
  for (const WorkerTracks& trace : from.workers) {
    for (TracedGpu& gpu : FindGpus(from, trace)) gpus.emplace_back(&trace, std::move(gpu));
  }
  std::vector<v1::GpuLoad> loads(gpus.size());
  ParallelFor(gpus.size(), [&](size_t i, int /*worker*/) {
    MeasureLoad(from, *gpus[i].first, gpus[i].second, grid, &loads[i]);
  });
  for (v1::GpuLoad& load : loads) {
    if (!load.busy().empty()) *pace->add_gpus() = std::move(load);
  }
  return absl::OkStatus();
}

}  // namespace tracectl
