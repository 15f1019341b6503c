#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/sources/read_request.h"
#include "daemon/ingest/watch/task_pool.h"
#include "daemon/ingest/watch/watch_task.h"

namespace tracectl {

// The watches of the config and those that clients added, each with its task. It keeps the clients'
// among the store's settings, and leaves committing them to the caller. Thread-safe.
class WatchList {
 public:
  explicit WatchList(TaskPool* pool) : pool_(pool) {}

  // Replaces the config's watches, and starts the stored ones that they do not cover.
  void Configure(std::vector<WatchedPath> watches);
  // `timezone` is the name of the watches' zone.
  absl::Status Add(std::vector<WatchedPath> watches, const std::string& timezone);
  absl::Status Remove(const std::string& path);

  // A source whose events were dropped is remembered only so that its watch does not read it again.
  void EraseDroppedAndUnwatched();

  // Sorted by path.
  std::vector<std::shared_ptr<WatchTask>> tasks() const;

 private:
  // The path, and for a FILE argument its run: `diff` may be given one file twice.
  using Key = std::pair<std::string, std::string>;

  static Key KeyOf(const WatchedPath& watch);
  void Start(WatchedPath watch) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void StartStored() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  TaskPool* const pool_;
  mutable absl::Mutex mu_;
  std::map<Key, std::shared_ptr<WatchTask>> tasks_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tracectl
