#pragma once

#include <optional>
#include <vector>

#include "daemon/analysis/waits/wait_graph.h"
#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// A worker of a run that has stopped.
struct StoppedWorker {
  const v1::WorkerTail* tail = nullptr;
  // It had work under way, and is no mere launcher or bystander.
  bool stuck = false;
  // It is in a pause that the others may be waiting for.
  bool paused = false;
  // Those that the run did not recover from, oldest first.
  std::vector<const v1::Failure*> failures;
  std::vector<const v1::NcclStatus*> nccl;
};

// What the `nccl` of those that have a rank comes to.
std::optional<HoldUp> FindHoldUp(const std::vector<StoppedWorker>& workers);

// Lists the workers that are stuck, failed or suspect, the likeliest cause first. It goes by
// `root`, which may be empty, by who waits for whom and by how far each came, never by whose clock
// says it stopped first.
std::vector<v1::StalledWorker> RankSuspects(const std::vector<StoppedWorker>& workers,
                                            const v1::Diagnosis& root,
                                            const std::optional<HoldUp>& hold_up);

}  // namespace tracectl
