#pragma once

#include <span>

#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Judges one run by its logs and by its traces. `evidence` must not be empty.
v1::StragglerReport ReportStragglers(std::span<const v1::WorkerSteps* const> evidence,
                                     bool heat_map);

}  // namespace tracectl
