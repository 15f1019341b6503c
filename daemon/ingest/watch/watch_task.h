#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "daemon/ingest/files/path_pattern.h"
#include "daemon/ingest/schedule/scheduler.h"
#include "daemon/ingest/sources/read_request.h"
#include "daemon/ingest/watch/directory_task.h"
#include "daemon/ingest/watch/task_pool.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Keeps a DirectoryTask for each directory that one watched path names or matches now, and starts
// the sweeps that find what inotify does not tell.
class WatchTask final : public Task {
 public:
  WatchTask(TaskPool* pool, WatchedPath watch);

  const WatchedPath& watch() const { return *watch_; }
  // Why nothing can be read now; empty if all is well.
  std::string problem() const;

  // Lets go of the directories. The task does nothing from then on.
  void Retire();

  void Run(TaskRun& run) override;

 private:
  // Real path, shown path, and whether it is all of the directory.
  using Key = std::tuple<std::string, std::string, bool>;

  absl::StatusOr<std::vector<PathMatch>> Expand() const;
  std::map<Key, FileSelection> SelectionsOf(const std::vector<PathMatch>& matches) const;

  TaskPool* const pool_;
  const std::shared_ptr<const WatchedPath> watch_;

  mutable absl::Mutex mu_;
  bool retired_ ABSL_GUARDED_BY(mu_) = false;
  std::string problem_ ABSL_GUARDED_BY(mu_);
  std::map<Key, std::shared_ptr<DirectoryTask>> directories_ ABSL_GUARDED_BY(mu_);

  // For Run() alone.
  std::map<Key, FileSelection> selections_;
  SteadyTime swept_at_ = kLongAgo;
};

}  // namespace tracectl
