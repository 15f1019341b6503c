#pragma once

#include <vector>

#include "daemon/analysis/stragglers/excess.h"
#include "daemon/analysis/stragglers/step_table.h"

namespace tracectl {

// Fewer slow steps than this are never more than noise.
inline constexpr size_t kLeastSlowSteps = 3;

// One member that holds the others back in one phase.
struct Delay {
  size_t member = 0;
  size_t phase = 0;
  std::vector<size_t> columns;  // In which it was slow; sorted.
  double delay_ns = 0;          // The median over those.
  double lost_ns = 0;
};

struct Delays {
  // Worst first.
  std::vector<Delay> found;
  // By phase; with no members for an occasional one.
  std::vector<PhaseExcess> excess;
};

// Finds the members whose excess in a phase is too frequent for noise, costs the job time, and is
// not itself a wait for another's. Uses only durations.
Delays FindDelays(const StepTable& table);

}  // namespace tracectl
