#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "daemon/query/events/found_event.h"
#include "daemon/query/events/threads.h"
#include "tracectl/v1/events.pb.h"

// Who called for an event, and which GPU work it called for.

namespace tracectl {

// The slices of its own thread that contain `event`, outermost first. O(depth log n).
std::vector<FoundEvent> SlicesAround(const FoundEvent& event);

// The main thread's slices that `event` works for, those around it, and then itself. `uses` are
// those of its source.
std::vector<FoundEvent> StackDownTo(std::span<const ThreadUse> uses, const FoundEvent& event);

// The forward operator of the innermost backward one of `stack`.
std::optional<FoundEvent> ForwardOperatorOf(std::span<const FoundEvent> stack);

// Sets the two stacks with their slices, `kernels` and `more_kernels`.
void DescribeCalls(const FoundEvent& event, v1::GetEventResponse* response);

}  // namespace tracectl
