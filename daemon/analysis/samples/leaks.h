#pragma once

#include <optional>

#include "daemon/analysis/samples/sampled_job.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Finds the ranks whose memory is still growing steadily, if that will fill a host within a day.
std::optional<v1::Leak> FindLeak(const SampledJob& job);

}  // namespace tracectl
