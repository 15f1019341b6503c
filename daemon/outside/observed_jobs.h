#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "daemon/ingest/ingester.h"
#include "daemon/outside/hang_guard.h"
#include "daemon/outside/observed_process.h"
#include "daemon/outside/py_spy.h"
#include "daemon/outside/stack_schedule.h"
#include "daemon/outside/watched_logs.h"
#include "daemon/store/store.h"
#include "util/cancellation.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Asks for the stacks of the last `span`.
struct StackQuestion {
  std::function<bool(const std::string& run)> is_about;
  absl::Duration span;
};

struct StackCoverage {
  int processes = 0;
  bool is_complete = true;
  std::set<std::string> obstacles;  // Why some have no stacks, each with its remedy.
};

// The processes behind the watched logs, and the work of one round on them. Not thread-safe.
class ObservedJobs {
 public:
  static constexpr size_t kMaxProcesses = 64;

  // `store` and `ingester` are borrowed.
  ObservedJobs(Store* store, const Ingester* ingester, std::string host);
  // Closes the sources.
  ~ObservedJobs();

  bool empty() const { return processes_.empty(); }

  // Looks for processes that have come, and lets go of those whose logs are not watched any more.
  // Unless `is_asked`, it does so every few seconds at most, and only if something was stored
  // since.
  void Search(bool is_asked);
  // Starts or prolongs a burst of stacks.
  void Note(const StackQuestion& question);
  // Records one round. Returns whether it took stacks, and so about a second.
  bool Record(const Cancellation& cancellation);

  StackCoverage CoverageOf(const StackQuestion& question) const;
  // What needs attention, each with its remedy.
  std::vector<std::string> Problems();

 private:
  void DropUnwatched(const std::set<pid_t>& launchers);
  void NoteLogs();

  Store& store_;
  const Ingester& ingester_;
  const std::string host_;
  HangGuard guard_;
  WatchedLogs logs_;
  PySpy py_spy_;
  std::map<pid_t, ObservedProcess> processes_;
  std::map<std::string, StackSchedule> schedules_;  // By run.
  bool has_too_many_ = false;
  SteadyTime searched_at_ = kLongAgo;
  uint64_t searched_version_ = 0;
};

}  // namespace tracectl
