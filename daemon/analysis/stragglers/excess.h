#pragma once

#include <cstddef>
#include <vector>

#include "daemon/analysis/measures/statistics.h"
#include "daemon/analysis/stragglers/step_table.h"

namespace tracectl {

// How much longer than it should each member took in one phase. "Should" is its own usual time,
// which allows for unequal pipeline stages, plus whatever its peers also lost in that step, which
// allows for waiting.
struct PhaseExcess {
  struct OfMember {
    // By column; empty if the member lacks the phase.
    Series rise_ns;    // Over its usual time.
    Series excess_ns;  // The part of that which its peers do not share.
    double noise_ns = 0;
    // It was never as fast as its peers, so their usual time stands in for its own.
    bool always_slow = false;
  };

  std::vector<OfMember> members;
  // Members that are always slower than the rest, but in the pattern of a pipeline stage.
  std::vector<size_t> heavy_stage;
};

// Those of some of `count` ranks that could be whole pipeline stages. Frameworks give a stage
// either a block of adjacent ranks or every n-th rank.
std::vector<size_t> InWholeStages(const std::vector<size_t>& ranks, size_t count);

// `step_ns` is the job's usual period.
PhaseExcess MeasureExcess(const StepTable& table, const StepTable::Phase& phase, double step_ns);

}  // namespace tracectl
