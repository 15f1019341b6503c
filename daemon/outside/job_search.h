#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <vector>

#include "daemon/outside/hang_guard.h"
#include "daemon/outside/observed_process.h"
#include "daemon/outside/watched_logs.h"

namespace tracectl {

struct FoundJobs {
  std::vector<FoundProcess> ranks;  // With those that train alone.
  std::set<pid_t> launchers;
};

// Looks through this user's processes for the ranks behind `logs`. docs/outside.md has the rules.
FoundJobs SearchForJobs(WatchedLogs& logs, HangGuard& guard);

}  // namespace tracectl
