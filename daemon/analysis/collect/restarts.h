#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/base/call_once.h"
#include "absl/container/flat_hash_map.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/analysis/collect/workers.h"

namespace tracectl {

// When any log of a run said that its job was over. That is often a launcher's line, in another
// file than the steps. Read when it is first needed. Thread-safe.
class JobEnds {
 public:
  explicit JobEnds(std::span<const WorkerTracks> workers) : workers_(workers) {}

  // Sorted.
  std::span<const int64_t> Of(const std::string& run) const;

 private:
  const std::span<const WorkerTracks> workers_;
  mutable absl::once_flag read_;
  mutable absl::flat_hash_map<std::string, std::vector<int64_t>> by_run_;
};

// The indexes of those of a worker's consecutive `anchors` with which its job came back after it
// had ended. A restart is a pause in which the job said that it ended or began, or left a phase
// unfinished, or after which it took earlier steps again.
std::vector<size_t> FindRestarts(const WorkerTracks& worker, std::span<const FoundEvent> anchors,
                                 const JobEnds& job_ends);

// Makes the last step of an attempt reach as far as its phases do that start before `limit_ns`.
void EndAttemptWith(const WorkerTracks& worker, Step& last, int64_t limit_ns);

// Does that to each of a worker's consecutive `steps` that a restart follows, so that the time in
// which the job was down belongs to no step. Returns the indexes of those with which it came back.
std::vector<size_t> EndStepsAtRestarts(const WorkerTracks& worker, std::span<Step> steps,
                                       const JobEnds& job_ends);

}  // namespace tracectl
