#pragma once

#include "absl/status/status.h"
#include "daemon/ingest/trace/collected_trace.h"

namespace tracectl {

// Turns the trace's begins and ends into rows, and notes the args that ends add.
//
// Per thread or async id, in time order with ties in file order: an end closes the innermost open
// begin of its name, or of any name if it has none. A begin that is never closed stays open.
// Async slices of one id that lie within each other move to tracks that are call stacks.
absl::Status PairSlices(CollectedTrace& trace, const TraceLoadOptions& options);

}  // namespace tracectl
