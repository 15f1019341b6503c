#pragma once

#include <cstdint>

#include "daemon/analysis/collect/sampled_process.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Fills the columns of `samples`, for the whole bins from `begin_ns` to its `heard_ns`, but for no
// more than the last kSampleHistoryNs.
void ReadSampleHistory(const SampledProcess& process, int64_t begin_ns, v1::WorkerSamples* samples);

}  // namespace tracectl
