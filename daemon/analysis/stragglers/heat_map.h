#pragma once

#include "daemon/analysis/stragglers/delays.h"
#include "daemon/analysis/stragglers/step_table.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Shows each member's largest excess in each step, leaving out waits. A member with no peers is
// compared with its own usual step.
v1::HeatMap MakeHeatMap(const StepTable& table, const Delays& delays);

}  // namespace tracectl
