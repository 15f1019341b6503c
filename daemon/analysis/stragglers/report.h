#pragma once

#include <optional>
#include <span>

#include "daemon/analysis/roster/attempts.h"
#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Judges the latest `attempts` of one run, each by its logs and by its traces. Unset if none has
// steps or collectives.
std::optional<v1::StragglerReport> ReportStragglers(const v1::Evidence& evidence,
                                                    std::span<const Attempt> attempts,
                                                    bool heat_map);

}  // namespace tracectl
