#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "daemon/model/diagnostics.h"

namespace tracectl {

// Calls `work` on all cores for each sort partition whose `size` is not 0, the largest first. Each
// call has diagnostics of its own, which end up in `diagnostics`.
absl::Status ForEachPartition(
    absl::FunctionRef<uint64_t(uint32_t partition)> size,
    absl::FunctionRef<absl::Status(uint32_t partition, Diagnostics&)> work,
    Diagnostics& diagnostics);

}  // namespace tracectl
