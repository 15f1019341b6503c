#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "daemon/analysis/collect/launches.h"
#include "daemon/analysis/collect/restarts.h"
#include "daemon/analysis/collect/steps.h"

// What `stats --by step`, SQL and the charts all say of steps. `steps` are all of one worker's.

namespace tracectl {

std::vector<Step> FindAllSteps(const WorkerTracks& worker, const JobEnds& job_ends);

// The step that an event belongs to, or null. GPU work belongs to the one that launched it.
const Step* StepOf(std::span<const Step> steps, const FoundEvent& event);

// Whether one of `steps` is over, so that its length is known.
bool HasEnded(std::span<const Step> steps, const Step& step);

int64_t LengthOfStep(const WorkerTracks& worker, const Step& step);

// The GPU work that it launched. `flows` are those of the worker's source.
int64_t WorkOfStep(const WorkerTracks& worker, const Step& step, const CpuFlows& flows);

}  // namespace tracectl
