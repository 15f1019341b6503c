#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "daemon/analysis/collect/call_site.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/analysis/collect/track_window.h"
#include "daemon/analysis/measures/call_sites.h"
#include "daemon/analysis/measures/statistics.h"
#include "daemon/analysis/measures/weighted_sample.h"
#include "daemon/formats/trace/memory_device.h"
#include "util/parallel.h"

namespace tracectl {
namespace {

int64_t BytesOf(const Row& sample) {
  constexpr double kMostBytes = 1e18;
  return std::isnan(sample.value()) ? 0 : std::clamp(sample.value(), 0.0, kMostBytes);
}

struct MemoryCurve {
  std::optional<FoundEvent> peak;  // Unset if it has no samples in the range.
  Series at_step_ends;
};

// A step with no sample ends as the one before it did.
MemoryCurve ReadCurve(const Collection& from, SourceTrack counter, std::span<const Step> steps) {
  MemoryCurve curve;
  std::optional<int64_t> bytes;
  const auto end_steps = [&](int64_t time_ns) {
    for (; !steps.empty() && steps.front().end_ns <= time_ns; steps = steps.subspan(1)) {
      if (bytes) curve.at_step_ends.push_back(*bytes);
    }
  };
  const TimeRange range = from.selection.range();
  for (const SelectedStrip& strip : StripsOf(counter, range)) {
    StripCursor cursor(strip.strip(), range);
    for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
      for (const Row& row : rows) {
        end_steps(row.start_ns);
        bytes = BytesOf(row);
        if (!curve.peak || *bytes > BytesOf(curve.peak->row)) curve.peak = {strip, row};
      }
    }
  }
  end_steps(range.end_ns);
  return curve;
}

void DescribeCurve(const MemoryCurve& curve, std::span<const Step> steps, v1::DeviceMemory* out) {
  out->set_peak_bytes(BytesOf(curve.peak->row));
  *out->mutable_peak() = SpotOf(*curve.peak);
  if (const auto step = steps.empty() ? std::nullopt : StepAt(steps, curve.peak->row.start_ns)) {
    out->set_peak_step(steps[*step].number);
  }
  const Series& ends = curve.at_step_ends;
  if (ends.size() < 2) return;
  out->set_steps(ends.size() - 1);
  out->set_growth_bytes_per_step((ends.back() - ends.front()) / out->steps());
  for (size_t i = 1; i < ends.size(); ++i) {
    if (ends[i] > ends[i - 1]) out->set_growing_steps(out->growing_steps() + 1);
  }
}

// A block of memory that was allocated, or with no bytes, released.
struct BlockChange {
  FoundEvent event;
  int64_t bytes = 0;
};

// The last change of each address, by device. It is what some stretch of time does to the blocks in
// use, so stretches can be read apart and applied in order.
using BlockChanges = std::map<std::string, absl::flat_hash_map<std::string, BlockChange>>;
using MemoryByDevice = std::map<std::string, v1::DeviceMemory>;

// Of each device, up to its peak.
BlockChanges ReadChanges(std::span<const SourceTrack> threads, TimeRange window,
                         const MemoryByDevice& devices) {
  BlockChanges changes;
  std::map<std::string, bool> peaked;
  ArgsReader args;
  for (const FoundEvent& event :
       FindEvents(threads, window, [](Label label) { return label.role == Role::kAllocation; })) {
    const auto [type, index, address, change, total] =
        args.Texts(event, "Device Type", "Device Id", "Addr", "Bytes", "Total Allocated");
    const auto device = devices.find(MemoryDeviceName(type, index));
    int64_t bytes = 0;
    if (device == devices.end() || !absl::SimpleAtoi(change, &bytes)) continue;
    const v1::DeviceMemory& memory = device->second;
    if (event.row.start_ns > memory.peak().start_ns()) continue;
    // A coarse clock gives the peak's time to what follows it, too.
    if (event.row.start_ns == memory.peak().start_ns() &&
        std::exchange(peaked[device->first],
                      peaked[device->first] || total == std::to_string(memory.peak_bytes()))) {
      continue;
    }
    changes[device->first][address] = {event, std::max<int64_t>(bytes, 0)};
  }
  return changes;
}

// The blocks that were in use at each device's peak.
BlockChanges FindBlocks(const Collection& from, const WorkerTracks& trace,
                        const MemoryByDevice& devices) {
  TimeRange range{.end_ns = kMinTime};
  for (const auto& [name, memory] : devices) {
    range.end_ns = std::max(range.end_ns, SaturatingAdd(memory.peak().start_ns(), 1));
  }
  const std::vector<SourceTrack> threads = trace.Of(EventKind::kInstant);
  std::vector<SelectedStrip> strips;
  for (const SourceTrack& thread : threads) {
    std::ranges::copy(StripsOf(thread, range), std::back_inserter(strips));
  }
  const std::vector<TimeRange> windows = CutIntoWindows(strips, range);
  BlockChanges blocks;
  const size_t round = 4 * WorkerCount();
  for (size_t first = 0; first < windows.size() && !from.cancellation.requested(); first += round) {
    std::vector<BlockChanges> changes(std::min(round, windows.size() - first));
    ParallelFor(changes.size(), [&](size_t i, int) {
      changes[i] = ReadChanges(threads, windows[first + i], devices);
    });
    for (const BlockChanges& of_window : changes) {
      for (const auto& [device, by_address] : of_window) {
        for (const auto& [address, change] : by_address) {
          blocks[device].erase(address);
          if (change.bytes > 0) blocks[device].emplace(address, change);
        }
      }
    }
  }
  return blocks;
}

void AddHolders(const Collection& from, const WorkerTracks& trace, size_t holders,
                MemoryByDevice* devices) {
  BlockChanges blocks = FindBlocks(from, trace, *devices);
  const std::vector<ThreadUse> uses = FindThreadUses(*trace.source);
  for (auto& [name, memory] : *devices) {
    // In a fixed order, so that the sample is the same each time.
    std::map<uint64_t, const BlockChange*> in_order;
    for (const auto& [address, block] : blocks[name]) in_order[block.event.row.ordinal] = &block;
    WeightedSample<const FoundEvent*> sample(2 * CallsToLocate(from));
    for (const auto& [ordinal, block] : in_order) sample.Add(&block->event, block->bytes);
    CallSiteSums sites;
    for (const auto& [event, bytes] : sample.Entries()) {
      v1::CallSite site = CallerOf(uses, *event);
      site.set_amount(bytes);
      sites.Add(site);
    }
    *memory.mutable_holders() = sites.Largest(holders);
    memory.set_earlier_bytes(std::max<int64_t>(0, memory.peak_bytes() - sample.total()));
  }
}

bool IsWanted(absl::string_view device, v1::Device wanted) {
  return wanted == v1::DEVICE_UNSPECIFIED || (wanted == v1::DEVICE_CPU) == (device == kCpuMemory);
}

}  // namespace

void CollectMemory(const Collection& from, size_t holders, v1::Evidence* evidence) {
  const auto collect = [&](const WorkerTracks& trace, v1::Evidence* part) {
    if (trace.from_log || trace.sampled) return;
    const std::vector<Step> steps = FindSteps(trace, from.selection.range());
    MemoryByDevice devices;
    for (const Device tracks_of : {Device::kCpu, Device::kGpu}) {
      for (const SourceTrack& counter : trace.Of(EventKind::kCounter, tracks_of)) {
        const Role role = RoleOfTrack(counter);
        if (role != Role::kAllocatedMemory && role != Role::kReservedMemory) continue;
        const MemoryCurve curve = ReadCurve(from, counter, steps);
        if (!curve.peak) continue;
        const absl::string_view name = LabelOf(*curve.peak).name;
        const std::string device(name.substr(0, name.rfind(' ')));
        if (!IsWanted(device, from.selection.filter().device())) continue;
        if (role == Role::kAllocatedMemory) {
          DescribeCurve(curve, steps, &devices[device]);
        } else if (BytesOf(curve.peak->row) > 0) {
          devices[device].set_reserved_bytes(BytesOf(curve.peak->row));
        }
      }
    }
    std::erase_if(devices, [](const auto& device) { return !device.second.has_peak(); });
    if (holders > 0 && !devices.empty()) AddHolders(from, trace, holders, &devices);
    for (auto& [device, memory] : devices) {
      *memory.mutable_worker() = trace.worker;
      memory.set_device(device);
      memory.set_source(trace.path());
      *part->add_memory() = std::move(memory);
    }
  };
  CollectFromEachWorker(from, collect, evidence);
}

}  // namespace tracectl
