#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "daemon/ingest/files/notifier.h"
#include "daemon/ingest/schedule/scheduler.h"
#include "daemon/ingest/sources/family.h"
#include "daemon/ingest/watch/watch_spec.h"

namespace tracectl {

class FamilyTask;

// Runs the tasks that find files. Work flows down a tree of them:
//
//   WatchTask           expands one path or glob
//    └ DirectoryTask    lists one directory, and sorts its files into families
//       ├ DirectoryTask
//       └ FamilyTask    has one Family read its files
//
// Nothing that reads a file knows of this. Thread-safe.
class TaskPool {
 public:
  TaskPool(FamilyTable* families, IngestOptions options);

  const IngestOptions& options() const { return options_; }
  FamilyTable& families() { return *families_; }
  SourceRegistry& registry() { return *families_->registry(); }
  Notifier& notifier() { return notifier_; }
  Scheduler& scheduler() { return scheduler_; }
  const Scheduler& scheduler() const { return scheduler_; }

  std::shared_ptr<const IngestSettings> settings() const;
  // Also has every family looked at again.
  void set_settings(IngestSettings settings);

  // A family has one task at a time, which lives while anyone holds it.
  std::shared_ptr<FamilyTask> TaskFor(const FamilyKey& family, uint64_t device = 0);
  std::vector<std::shared_ptr<FamilyTask>> FamilyTasks() const;
  // For the destructor of a task.
  void RemoveTask(const FamilyKey& family);

  // Looking at everything takes a fixed share of a core, so the interval grows with what there is.
  absl::Duration SweepInterval() const;
  void AddSweptEntries(int64_t count) { swept_entries_ += count; }

  // Counts the times that reading was paused, after which Ingester::Wait() must go round again.
  void NotePause() { ++pauses_; }
  uint64_t pauses() const { return pauses_; }

 private:
  FamilyTable* const families_;
  const IngestOptions options_;
  std::atomic<int64_t> swept_entries_ = 0;
  std::atomic<uint64_t> pauses_ = 0;

  mutable absl::Mutex mu_;
  std::shared_ptr<const IngestSettings> settings_ ABSL_GUARDED_BY(mu_);
  std::map<FamilyKey, std::weak_ptr<FamilyTask>> tasks_ ABSL_GUARDED_BY(mu_);

  Notifier notifier_;
  Scheduler scheduler_;  // Last, because the tasks that it holds use all of the above as they die.
};

}  // namespace tracectl
