#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "daemon/query/events/flows.h"
#include "daemon/store/snapshot.h"

// Follows flows between the CPU slices that launch GPU work and that work. A CUDA graph is one
// launch with many flows.

namespace tracectl {

// When some work was launched or, where no flow tells, when it started.
int64_t LaunchTime(const FoundEvent& work);

struct Launch {
  int64_t start_ns = 0;
  uint64_t ordinal = 0;
  int64_t work_ns = 0;
};

// The work of those of `launches`, which are by start, that start in `range`.
int64_t WorkLaunchedIn(std::span<const Launch> launches, TimeRange range);

// A flow between the starts of two CPU slices, as from a forward operator to its backward one.
struct Link {
  uint32_t from_track = 0;
  uint32_t to_track = 0;
  int64_t from_ns = 0;
  int64_t to_ns = 0;
};

// The flows that leave CPU slices, by the starts of those.
struct CpuFlows {
  // By track. A launch comes once for each piece of work.
  std::vector<std::vector<Launch>> launches;
  std::vector<Link> links;
};

// Cuts `range` into pieces of about equal time within the source's extent, for so many flows.
std::vector<TimeRange> CutFlowsIntoPieces(const Source& source, TimeRange range, uint64_t flows);

// Those of the slices that start in `range`. Uses all cores.
CpuFlows FindCpuFlows(const Source& source, TimeRange range);

}  // namespace tracectl
