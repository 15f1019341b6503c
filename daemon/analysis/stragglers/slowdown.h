#pragma once

#include <optional>

#include "daemon/analysis/stragglers/step_table.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Finds the clearest stretch in which the job's steps took at least a tenth longer than before it.
std::optional<v1::Slowdown> FindSlowdown(const StepTable& table);

}  // namespace tracectl
