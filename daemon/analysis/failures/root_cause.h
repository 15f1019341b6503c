#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "daemon/analysis/failures/incidents.h"
#include "daemon/formats/causes/causes.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// What the failures in the logs of one attempt come to.
struct RootCause {
  const Cause* cause = nullptr;  // Null if the job outlived them all.
  // The root cause, and then other errors that it does not explain. They have neither a step nor
  // words yet, and name only those that the lines themselves show to be at fault.
  std::vector<v1::Diagnosis> diagnoses;
  absl::flat_hash_set<const v1::Failure*> current;  // Those that the job did not outlive.
  std::map<int32_t, std::string> hosts;  // By rank, as the launchers of this attempt report them.
  bool certain = false;                  // A process is gone, or others gave up waiting for one.
  bool timed_out = false;                // They did.
  bool before_first_step = false;        // The logs' steps are all of earlier attempts.
};

RootCause FindRootCause(std::span<const v1::WorkerTail* const> tails, WentOnAfter went_on_after);

// Sets `workers`, `ranks` and `hosts`, keeping any hosts that it has.
void SetCulprits(std::vector<v1::Worker> workers, v1::Diagnosis* diagnosis);

}  // namespace tracectl
