#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/ingest_context.h"
#include "daemon/ingest/jobs/watch_job.h"
#include "daemon/ingest/visit.h"

namespace tracectl {

// The watches of the config and those that clients added, each with its job. It keeps the clients'
// among the store's settings, and leaves committing them to the caller. Thread-safe.
class WatchList {
 public:
  explicit WatchList(IngestContext* context) : context_(context) {}

  // Replaces the config's watches, and starts the stored ones that they do not cover.
  void Configure(std::vector<WatchedPath> watches);
  // `timezone` is the name of the watches' zone.
  absl::Status Add(std::vector<WatchedPath> watches, const std::string& timezone);
  absl::Status Remove(const std::string& path);

  // A source whose events were dropped is remembered only so that its watch does not read it again.
  void EraseDroppedAndUnwatched();

  // Sorted by path.
  std::vector<std::shared_ptr<WatchJob>> jobs() const;

 private:
  // The path, and for a FILE argument its run: `diff` may be given one file twice.
  using Key = std::pair<std::string, std::string>;

  static Key KeyOf(const WatchedPath& watch);
  void Start(WatchedPath watch) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void StartStored() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  IngestContext* const context_;
  mutable absl::Mutex mu_;
  std::map<Key, std::shared_ptr<WatchJob>> jobs_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tracectl
