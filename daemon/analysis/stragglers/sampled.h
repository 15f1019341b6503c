#pragma once

#include <optional>

#include "daemon/analysis/samples/sampled_job.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Finds the ranks that work while the others wait, and steps that are slower now than they were.
// Unset if too little was sampled. The report has no words yet, and says neither where the time
// goes nor in which steps; LocateDelays() adds those.
std::optional<v1::StragglerReport> CompareSamples(const SampledJob& job);

}  // namespace tracectl
