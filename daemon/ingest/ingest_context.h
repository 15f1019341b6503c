#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "daemon/formats/log/rules/rule_set.h"
#include "daemon/ingest/files/notifier.h"
#include "daemon/ingest/ingester.h"
#include "daemon/ingest/jobs/scheduler.h"
#include "daemon/ingest/source_registry.h"
#include "daemon/store/store.h"

namespace tracectl {

class FileJob;

// The part of the config that jobs read. Immutable: a change makes a new one.
struct IngestSettings {
  // Null for the presets, which are compiled only once a log needs them.
  std::shared_ptr<const RuleSet> rule_file;
  std::optional<absl::TimeZone> zone;
  std::vector<std::string> allowed_roots;  // Canonical.

  RuleSet rules() const { return rule_file ? *rule_file : RuleSet::Presets(); }
  bool Allows(absl::string_view real_path) const;
};

// What the jobs of one Ingester share. Work flows down a tree of them:
//
//   WatchJob          expands one path or glob
//    └ DirectoryJob   lists one directory, and sorts its files into families
//       ├ DirectoryJob
//       └ FileJob     reads one family, as a LogFamily and TraceSources
//
// Thread-safe.
class IngestContext {
 public:
  IngestContext(Store* store, IngestOptions options);

  Store& store() { return *store_; }
  const IngestOptions& options() const { return options_; }
  SourceRegistry& registry() { return registry_; }
  Notifier& notifier() { return notifier_; }
  Scheduler& scheduler() { return scheduler_; }

  std::shared_ptr<const IngestSettings> settings() const;
  void set_settings(IngestSettings settings);

  // A family has one job at a time, which lives while anyone holds it.
  std::shared_ptr<FileJob> JobFor(const FamilyKey& family, uint64_t device = 0);
  bool HasJob(const FamilyKey& family) const;
  std::vector<std::shared_ptr<FileJob>> Jobs() const;
  // The jobs of rotations of `family` that were found before it, and so taken for logs of their
  // own.
  std::vector<std::shared_ptr<FileJob>> JobsOfRotations(const FamilyKey& family) const;
  // For the destructor of a job.
  void RemoveJob(const FamilyKey& family);

  // Looking at everything takes a fixed share of a core, so the interval grows with what there is.
  absl::Duration SweepInterval() const;
  void AddSweptEntries(int64_t count) { swept_entries_ += count; }

  // Counts the times that work was left for later, after which Wait() must go round again.
  void NoteSetback() { ++setbacks_; }
  uint64_t setbacks() const { return setbacks_; }
  // Not OK while nothing may be read, which is a setback.
  absl::Status CheckWritable();

 private:
  Store* const store_;
  const IngestOptions options_;
  std::atomic<int64_t> swept_entries_ = 0;
  std::atomic<uint64_t> setbacks_ = 0;

  mutable absl::Mutex mu_;
  std::shared_ptr<const IngestSettings> settings_ ABSL_GUARDED_BY(mu_);
  std::map<FamilyKey, std::weak_ptr<FileJob>> jobs_ ABSL_GUARDED_BY(mu_);

  SourceRegistry registry_;
  Notifier notifier_;
  Scheduler scheduler_;  // Last, because the jobs that it holds use all of the above as they die.
};

}  // namespace tracectl
