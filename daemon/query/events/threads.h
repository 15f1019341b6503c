#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "daemon/store/snapshot.h"

namespace tracectl {

// What a thread does for its process. PyTorch runs the backward pass on a thread of its own, while
// the thread that asked for it waits.
struct ThreadUse {
  // Whether its work counts for a slice of this role that the main thread is in meanwhile.
  bool CountsFor(Role role) const { return runs_backward || role == Role::kStep; }

  // The track of its process's main thread. Unset for that thread, and for any with its own steps.
  std::optional<uint32_t> works_for;
  bool runs_backward = false;
  bool has_modules = false;
};

// One for each track of `source`. Goes by the counts of labels, and so reads no rows.
std::vector<ThreadUse> FindThreadUses(const Source& source);

}  // namespace tracectl
