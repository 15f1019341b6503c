#include "daemon/analysis/collect/gpu_work.h"

#include <iterator>
#include <map>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "daemon/index/nesting.h"
#include "daemon/query/events/scan.h"

namespace tracectl {
namespace {

bool HasRole(const SelectedStrip& strip, bool (*wanted)(Role)) {
  return std::ranges::any_of(strip.strip().label_counts(), [&](const LabelCount& count) {
    return wanted(strip.segment->label(count.label).role);
  });
}

// Some profilers record a device's communication as a process of its own.
void JoinCommunication(std::vector<TracedGpu>* gpus) {
  const auto works_alone = [](const TracedGpu& gpu) {
    return std::ranges::any_of(gpu.strips, [](const SelectedStrip& strip) {
      return HasRole(strip, [](Role role) { return IsGpuWork(role) && !IsCommunication(role); });
    });
  };
  if (std::ranges::count_if(*gpus, works_alone) != 1) return;
  std::ranges::iter_swap(gpus->begin(), std::ranges::find_if(*gpus, works_alone));
  for (const TracedGpu& other : std::span(*gpus).subspan(1)) {
    std::ranges::copy(other.strips, std::back_inserter(gpus->front().strips));
  }
  gpus->resize(1);
}

// One pass over the flows, which are in the order of `works`, costs far less than a search each.
void FindLaunches(std::span<GpuWork> works) {
  const Source& source = *works.front().event.strip.source;
  const auto start_of = [](const GpuWork& work) { return work.event.row.start_ns; };
  const TimeRange starts{start_of(works.front()), SaturatingAdd(start_of(works.back()), 1)};
  for (const auto& segment : source.segments) {
    auto near = works.begin();
    segment->ForEachFlow(FlowEnd::kTo, starts, [&](const Flow& flow) {
      if (!LeavesCpuFor(Device::kGpu, source, flow)) return true;
      if (near != works.begin() && start_of(near[-1]) >= flow.to.start_ns) near = works.begin();
      while (start_of(*near) < flow.to.start_ns) ++near;
      for (auto work = near; work != works.end() && start_of(*work) == flow.to.start_ns; ++work) {
        if (work->event.row.ordinal == flow.to.ordinal && !work->launch) work->launch = flow.from;
      }
      return true;
    });
  }
}

}  // namespace

std::vector<TracedGpu> FindGpus(const Collection& from, const WorkerTracks& trace) {
  std::map<uint32_t, std::vector<SelectedStrip>> by_process;
  for (const SourceTrack& track : trace.Of(EventKind::kSlice, Device::kGpu)) {
    for (const SelectedStrip& any : StripsOf(track, from.selection.range())) {
      const SelectedStrip* strip = from.strips.Find(any.entry);
      if (strip != nullptr && HasRole(*strip, IsGpuWork)) {
        by_process[track.track().process].push_back(*strip);
      }
    }
  }
  std::vector<TracedGpu> gpus;
  gpus.reserve(by_process.size());
  for (auto& [process, strips] : by_process) {
    gpus.push_back({GpuName(trace.source->layout->processes[process]), std::move(strips)});
  }
  JoinCommunication(&gpus);
  return gpus;
}

void ForEachGpuWork(const Collection& from, const TracedGpu& gpu,
                    absl::FunctionRef<void(const GpuWork&)> visit) {
  constexpr size_t kBatch = 2048;
  const TimeRange range = from.selection.range();
  absl::flat_hash_map<std::pair<const Segment*, uint32_t>, Role> roles;
  std::vector<GpuWork> works;
  const auto flush = [&] {
    if (!works.empty()) FindLaunches(works);
    for (const GpuWork& work : works) visit(work);
    works.clear();
  };
  for (OrderedScan scan(from.selection, gpu.strips, from.cancellation); scan.Next();) {
    const FoundEvent event{scan.strip(), scan.row()};
    const auto [role, added] = roles.try_emplace({event.strip.segment, event.row.label});
    if (added) role->second = LabelOf(event).role;
    if (!IsGpuWork(role->second) || IsOpen(event)) continue;
    const TimeRange time{std::max(event.row.start_ns, range.begin_ns),
                         std::min(SliceEnd(event.row), range.end_ns)};
    works.push_back({time, event, role->second});
    if (works.size() == kBatch) flush();
  }
  flush();
}

v1::Spot SpotOnStream(TimeRange time, const FoundEvent& work) {
  v1::Spot spot;
  spot.set_track_key(SpotOf(work).track_key());
  spot.set_start_ns(time.begin_ns);
  spot.set_dur_ns(LengthOf(time));
  return spot;
}

}  // namespace tracectl
