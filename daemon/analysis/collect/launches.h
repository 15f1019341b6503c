#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "daemon/query/events/flows.h"
#include "daemon/store/snapshot.h"

// Follows flows between the CPU slices that launch GPU work and that work. A CUDA graph is one
// launch with many flows.

namespace tracectl {

// The CPU slice that launched some GPU work. O(log n).
std::optional<EventKey> LaunchOf(const FoundEvent& work);

// When some work was launched or, where no flow tells, when it started.
int64_t LaunchTime(const FoundEvent& work);

struct Launch {
  int64_t start_ns = 0;
  uint64_t ordinal = 0;
  int64_t work_ns = 0;
};

// For each track of `source`, its launches that start in `range`, by start. One comes once for each
// piece of work. Uses all cores.
std::vector<std::vector<Launch>> LaunchesByTrack(const Source& source, TimeRange range);

}  // namespace tracectl
