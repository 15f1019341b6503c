#pragma once

#include <cstddef>

// How much is read of a job with many workers, on which collectors and judges agree. A few of its
// workers, the witnesses, tell its whole history, and all others only of their latest steps.

namespace tracectl {

inline constexpr size_t kMostWorkersReadWhole = 128;
inline constexpr size_t kWitnesses = 4;

// Of all other workers together, and the least of each.
inline constexpr size_t kRecentStepsOfAll = size_t{1} << 18;
inline constexpr size_t kLeastRecentSteps = 32;

}  // namespace tracectl
