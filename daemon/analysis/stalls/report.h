#pragma once

#include <cstdint>
#include <span>

#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

inline constexpr int64_t kDefaultPatienceNs = 10'000'000'000;

// Judges one run by how its workers' logs end. `tails` must not be empty. No silence shorter than
// `patience_ns` is a stall.
v1::StallReport ReportStalls(std::span<const v1::WorkerTail* const> tails, int64_t patience_ns);

}  // namespace tracectl
