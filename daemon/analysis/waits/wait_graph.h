#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// How far each rank had come in each of its process groups, by watchdog lines or by dumps.
using ProgressByRank = std::map<int32_t, std::vector<const v1::NcclStatus*>>;

// Why some ranks' collectives do not finish.
struct HoldUp {
  enum Kind : uint8_t {
    kBehind,    // The culprits are waited for, and wait for nobody.
    kMismatch,  // Ranks made different calls, or wait for each other in a circle.
    kMissing,   // The culprits are waited for, and left no word.
    kAllWait,   // All are in the same call, so the fault lies between them.
  };

  Kind kind = kAllWait;
  // Each with the call in which others wait for it. Empty if the evidence cannot tell.
  std::map<int32_t, const v1::NcclStatus*> culprits;
};

bool IsUnfinished(const v1::NcclStatus& status);

// Follows who waits for whom, across process groups, to the ranks that wait for nobody. Unset if
// no rank waits for another. O(n log n) in the statuses.
std::optional<HoldUp> FindHoldUp(const ProgressByRank& ranks);

}  // namespace tracectl
