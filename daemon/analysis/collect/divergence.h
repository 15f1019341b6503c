#pragma once

#include <cstdint>

#include "daemon/analysis/collect/workers.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Sets `tail->divergence` if the worker's last loss or gradient norm before `end_ns` is wrong.
void ReadDivergence(const WorkerTracks& worker, int64_t end_ns, v1::WorkerTail* tail);

}  // namespace tracectl
