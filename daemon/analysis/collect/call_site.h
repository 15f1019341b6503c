#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "daemon/analysis/collect/collectors.h"
#include "daemon/query/events/threads.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// The call and the line of a stack, which is outermost first. `uses` are those of its source.
v1::CallSite CallSiteOf(std::span<const ThreadUse> uses, std::span<const FoundEvent> stack);

// The same for whoever made a call into the runtime or the allocator, with that event's spot.
v1::CallSite CallerOf(std::span<const ThreadUse> uses, const FoundEvent& event);

// Finding a stack is costly, so of many calls only a WeightedSample of this size is located for
// each worker. The samples of many workers add up.
size_t CallsToLocate(const Collection& from);

// The slices that cover at least half of `time`, outermost first: on the thread `preferred` if it
// has any, else on the thread with the most specific one.
std::vector<FoundEvent> CpuStackDuring(const WorkerTracks& trace, std::optional<uint32_t> preferred,
                                       TimeRange time);

}  // namespace tracectl
