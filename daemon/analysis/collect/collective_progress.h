#pragma once

#include "daemon/analysis/collect/workers.h"
#include "daemon/model/time.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Adds to `tail->nccl` the last word in `range` on each of a worker's process groups, which its
// watchdog printed or its Flight Recorder dumped.
void ReadCollectiveProgress(const WorkerTracks& worker, TimeRange range, v1::WorkerTail* tail);

}  // namespace tracectl
