#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "daemon/analysis/collect/workers.h"

namespace tracectl {

// Limits the workers of wide jobs to their latest steps, as measures/wide_jobs.h says. A node that
// has only some of a job's workers is told of all as `cluster_ranks`.
void LimitToRecentSteps(std::span<WorkerTracks> workers, size_t cluster_ranks);

// Finds the strips of each track of a growing source once, rather than in each of its segments at
// every read. For a worker that is limited to its latest steps before `end_ns`, it leaves out the
// slices and counters of earlier segments, so that a month of a job costs no more than an hour.
class StripIndex {
 public:
  // Sets SourceTrack::strips, which last as long as this object.
  StripIndex(std::span<WorkerTracks> workers, int64_t end_ns);

 private:
  std::vector<std::vector<SelectedStrip>> strips_;  // By worker.
};

}  // namespace tracectl
