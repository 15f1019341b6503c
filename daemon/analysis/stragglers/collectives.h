#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "daemon/analysis/stragglers/step_table.h"

namespace tracectl {

// A collective ends on all its ranks at once, so the rank that spends least time in it came last.
struct MatchedCollectives {
  // With the members of the steps that it was made from, and one phase: how much less than the
  // typical member each waited, in all its process groups together. A rank that is late for one
  // group because it waited in another therefore does not stand out. Traces with too few steps are
  // cut into stretches of equally many collectives instead.
  StepTable lateness;
  // By member: how far its clock is ahead of the first one's. Unset if no collective links them.
  std::vector<std::optional<int64_t>> clock_offsets_ns;
};

// Matches collectives by process group, step and order. Unset if no two members share any.
std::optional<MatchedCollectives> MatchCollectives(const StepTable& steps);

}  // namespace tracectl
