#pragma once

#include <span>
#include <vector>

#include "daemon/model/time.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// The times of a run's attempts, latest first. Together they cover all time, and the last stands
// for any that are older still. Logs say when a job was restarted. Without logs, it was where a
// rank has two traces of one step.
std::vector<TimeRange> FindAttempts(std::span<const v1::WorkerSteps* const> evidence);

}  // namespace tracectl
