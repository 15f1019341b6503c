#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "daemon/ingest/schedule/scheduler.h"
#include "daemon/ingest/watch/task_pool.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Does what no change of a watched file sets off: it applies changed rules, has damaged sources
// read again, and the copies of traces that have changed, and tidies up after the sources that no
// watch covers any more.
class UpkeepTask final : public Task {
 public:
  explicit UpkeepTask(TaskPool* pool);

  // Puts `settings` in force. Their rules were compiled from `rules_text`.
  void Configure(std::string rules_path, std::string rules_text, IngestSettings settings);
  // Why the rule file as it is now is not in force; empty if it is.
  std::string problem() const;

  void Run(TaskRun& run) override;

 private:
  void ReloadRules();
  void TendSources(const TaskRun& run);
  void Survey(const FamilyKey& family, const TaskRun& run);

  TaskPool* const pool_;
  const SteadyTime started_at_ = SteadyNow();

  mutable absl::Mutex mu_;
  std::string rules_path_ ABSL_GUARDED_BY(mu_);
  std::string rules_text_ ABSL_GUARDED_BY(mu_);  // As last read.
  std::string problem_ ABSL_GUARDED_BY(mu_);

  // For Run() alone.
  SteadyTime tended_at_ = kLongAgo;
  // Since when each source whose events were dropped has had no file.
  absl::flat_hash_map<uint64_t, SteadyTime> orphaned_at_;
};

}  // namespace tracectl
