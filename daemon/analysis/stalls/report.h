#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Judges one run by how its workers' logs end. `tails` must not be empty. No silence shorter than
// `patience_ns` is a stall; unset, that depends on how much the logs tell.
v1::StallReport ReportStalls(std::span<const v1::WorkerTail* const> tails,
                             std::optional<int64_t> patience_ns = std::nullopt);

}  // namespace tracectl
