#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "daemon/analysis/roster/attempts.h"
#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Judges the last of one run's `attempts` by how its logs and samples end. Of jobs that ran side by
// side, it reports one that is in trouble. Unset if there are neither. No silence shorter than
// `patience_ns` is a stall; unset, that depends on how much the logs tell.
std::optional<v1::StallReport> ReportStalls(const v1::Evidence& evidence,
                                            std::span<const Attempt> attempts,
                                            std::optional<int64_t> patience_ns = std::nullopt);

}  // namespace tracectl
