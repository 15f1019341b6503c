#pragma once

#include <cstdint>
#include <vector>

#include "daemon/analysis/collect/launches.h"

namespace tracectl {

// The GPU work that counts towards the slices of one thread, though it was launched outside them.
// All lists are by start.
struct IndirectWork {
  // A forward operator, and the work of its backward operator.
  struct Forward {
    int64_t start_ns = 0;
    int64_t backward_start_ns = 0;
    int64_t work_ns = 0;
  };

  // Whether slices of this role can have any besides `backward_launches`.
  static bool Gathers(Role role) { return role == Role::kStep || role == Role::kModule; }

  // What other threads launched for a slice while it lasted.
  int64_t LaunchedDuring(TimeRange slice, Role role) const;
  // The work of the backward operators that came after a slice, for the forward ones inside it.
  int64_t LaunchedAfter(TimeRange slice) const;
  // The first of `backward_launches` from `time_ns` on; kMaxTime if there is none.
  int64_t NextBackwardLaunch(int64_t time_ns) const;

  // By the threads that run its backward pass. These count towards any slice.
  std::vector<Launch> backward_launches;
  // By the other threads that work for it. These count only towards steps.
  std::vector<Launch> other_launches;
  // These count only towards modules.
  std::vector<Forward> forwards;
};

// For each track of `source`, that of its slices in `range`. `flows` are those of that range.
std::vector<IndirectWork> IndirectWorkByTrack(const Source& source, TimeRange range,
                                              const CpuFlows& flows);

}  // namespace tracectl
