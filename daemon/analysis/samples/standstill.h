#pragma once

#include <cstdint>
#include <optional>

#include "daemon/analysis/samples/sampled_job.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Unset while the job moves, or may have a reason not to. Nothing shorter than `patience_ns` is a
// standstill; unset, that depends on how much the samples tell. `logs_steps` says that the job has
// begun to train, which the samples may not show.
std::optional<v1::Standstill> FindStandstill(const SampledJob& job, bool logs_steps,
                                             std::optional<int64_t> patience_ns);

}  // namespace tracectl
