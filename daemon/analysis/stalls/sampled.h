#pragma once

#include <cstdint>
#include <optional>

#include "daemon/analysis/samples/sampled_job.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Amends what the logs of an attempt say, which may be nothing, by its samples. They see more than
// a log's silence does, so they decide whether the job stands still, and who is to blame. An error
// that was logged before it stood still remains the root cause. `job` must have members.
void AmendBySamples(const SampledJob& job, std::optional<int64_t> patience_ns,
                    v1::StallReport* report);

}  // namespace tracectl
