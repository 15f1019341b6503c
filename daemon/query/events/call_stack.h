#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "daemon/query/events/found_event.h"
#include "daemon/query/filter/selection.h"
#include "tracectl/v1/events.pb.h"

// Who called for an event, and which GPU work it called for. `all` has no filter.

namespace tracectl {

// The track of the slices of an event's thread. Unset for a counter or an async event.
std::optional<uint32_t> StackTrackOf(const SelectedStrip& strip);

// The slices of its own thread that contain `event`, outermost first. O(depth log n).
std::vector<FoundEvent> SlicesAround(const Selection& all, const FoundEvent& event);

// Sets the two stacks with their slices, `kernels` and `more_kernels`.
void DescribeCalls(const Selection& all, const FoundEvent& event, v1::GetEventResponse* response);

}  // namespace tracectl
