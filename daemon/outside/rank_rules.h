#pragma once

#include <sys/types.h>

#include <map>
#include <set>

#include "daemon/outside/python_process.h"

namespace tracectl {

using PythonProcesses = std::map<pid_t, PythonProcess>;

struct Parts {
  std::map<pid_t, Place> ranks;  // What the evidence cannot tell of a place is unset.
  std::set<pid_t> launchers;
  // Those with no sign of belonging to a distributed job. They may train alone, or not at all.
  std::set<pid_t> loners;
};

// Decides which part each process plays. A rank has a process group or, as it may hang before that,
// was given a place in a job that its parent does not have. Helpers, and the processes that the
// probe samples, are in no list.
Parts AssignParts(const PythonProcesses& processes);

}  // namespace tracectl
