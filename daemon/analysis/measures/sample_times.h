#pragma once

#include <cstdint>

// The times on which the collector of samples and their judges agree.

namespace tracectl {

// What one entry of the columns of v1::WorkerSamples covers, and the most that all of them do.
inline constexpr int64_t kSampleBinNs = 2'000'000'000;
inline constexpr int64_t kSampleHistoryNs = 600'000'000'000;

// A process in which nothing has changed for this long stands still.
inline constexpr int64_t kStandsStillNs = 4'000'000'000;

}  // namespace tracectl
