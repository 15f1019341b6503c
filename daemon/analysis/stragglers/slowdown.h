#pragma once

#include <optional>

#include "daemon/analysis/stragglers/step_table.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// The entries [first, end) of a series of step times, and the medians before and among them.
struct Rise {
  size_t first = 0;
  size_t end = 0;
  double before_ns = 0;
  double after_ns = 0;
};

// Finds the clearest stretch in which steps took at least a tenth longer than before it. All of
// `step_ns` must be present.
std::optional<Rise> FindRise(const Series& step_ns);

// The same for the steps of a job.
std::optional<v1::Slowdown> FindSlowdown(const StepTable& table);

}  // namespace tracectl
