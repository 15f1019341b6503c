#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "daemon/analysis/collect/collectors.h"

namespace tracectl {

struct TracedGpu {
  std::string name;  // As the trace numbers it.
  std::vector<SelectedStrip> strips;
};

// A kernel, copy or memset.
struct GpuWork {
  // When it was launched or, where no flow tells, when it started.
  int64_t launch_ns() const { return launch ? launch->start_ns : event.row.start_ns; }
  std::optional<uint32_t> launch_thread() const {
    return launch ? std::optional(launch->track) : std::nullopt;
  }

  TimeRange time;  // Clipped to the range.
  FoundEvent event;
  Role role;
  std::optional<EventKey> launch;
};

// Those of a trace that have selected work.
std::vector<TracedGpu> FindGpus(const Collection& from, const WorkerTracks& trace);

// Visits the selected work of all of a GPU's streams by start, in constant memory.
void ForEachGpuWork(const Collection& from, const TracedGpu& gpu,
                    absl::FunctionRef<void(const GpuWork&)> visit);

// The union of intervals that come sorted by start.
class IntervalUnion {
 public:
  // Returns the part of `time` that is new, which may be empty.
  TimeRange Add(TimeRange time) {
    const int64_t from_ns = std::max(time.begin_ns, reach_ns_);
    reach_ns_ = std::max(from_ns, time.end_ns);
    length_ns_ = SaturatingAdd(length_ns_, reach_ns_ - from_ns);
    return {from_ns, reach_ns_};
  }
  int64_t length_ns() const { return length_ns_; }
  // kMinTime while it is empty.
  int64_t reach_ns() const { return reach_ns_; }

 private:
  int64_t length_ns_ = 0;
  int64_t reach_ns_ = kMinTime;
};

inline int64_t LengthOf(TimeRange time) { return SaturatingAdd(time.end_ns, -time.begin_ns); }

// Some time on the stream of `work`.
v1::Spot SpotOnStream(TimeRange time, const FoundEvent& work);

}  // namespace tracectl
