#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "daemon/analysis/collect/events.h"
#include "daemon/query/filter/selection.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

struct Rhythm;

// One writer of one log, together with the same rank's logs that have no steps, such as its
// standard error; or one rank of one trace; or one sampled process.
struct WorkerTracks {
  v1::Worker worker;
  bool from_log = false;
  bool sampled = false;
  // Of its first tracks, which have its steps.
  const Source* source = nullptr;
  const Process* process = nullptr;
  std::vector<SourceTrack> tracks;
  // It only repeats another worker's progress, and has been left with nothing but its counters.
  bool echo = false;
  // How many of its latest steps are read: see StripIndex.
  size_t recent_steps = SIZE_MAX;
  // If its first strips are left out, what begins a step for its peers.
  absl::string_view usual_anchor;
  std::shared_ptr<const Rhythm> rhythm;  // If it is known already.

  bool recent_only() const { return recent_steps != SIZE_MAX; }
  // The file that it wrote, which is not its source if that is an export.
  const std::string& path() const {
    return process->origin.empty() ? source->info.path : process->origin;
  }
  std::vector<SourceTrack> Of(EventKind kind, Device device = Device::kCpu) const;
  // Of its tracks in `source`, as far as they are read.
  Extent extent() const;
};

// The workers of the selected runs, sources, hosts and ranks, whatever the other filters. They are
// as this node's files describe them, which daemon/analysis/roster/roster.h completes.
std::vector<WorkerTracks> GatherWorkers(const Selection& selection);

// Kineto gives a GPU its index as the pid. XLA names the process "/device:GPU:0".
inline std::string GpuName(const Process& process) {
  const size_t index = process.name.rfind("GPU:");
  return index == std::string::npos ? process.pid : process.name.substr(index + 4);
}

}  // namespace tracectl
