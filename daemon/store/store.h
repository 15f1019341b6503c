#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "daemon/store/disk/file_system.h"
#include "daemon/store/disk/stored_segment.h"
#include "daemon/store/snapshot.h"
#include "daemon/store/source_entry.h"
#include "daemon/store/source_update.h"
#include "util/cancellation.h"
#include "util/system/steady_clock.h"

namespace tracectl {

class Catalog;
struct CatalogChanges;

struct StoreOptions {
  // Empty makes a private store, which never syncs, drops nothing and leaves nothing behind.
  std::string state_dir;
  // The oldest events are dropped once all take more than this, or were stored longer ago than
  // this. Zero is no limit.
  uint64_t retention_bytes = uint64_t{10} << 30;
  absl::Duration retention_time = absl::Hours(30 * 24);
  // Ingest pauses rather than leave the job less of the disk than this.
  uint64_t min_free_bytes = uint64_t{256} << 20;
  // Brings a directory of an older format up to date, once it is locked. Unset: one is refused.
  std::function<absl::Status(const std::shared_ptr<FileSystem>&)> migrate;

  // If infinite, the store starts no threads, and Commit() and Merge() are left to the caller.
  absl::Duration commit_interval = absl::Seconds(1);
  // Stands in for the directory that `state_dir` names.
  std::shared_ptr<FileSystem> file_system;
  std::function<absl::Time()> now = absl::Now;
};

struct StoreUsage {
  uint64_t stored_bytes = 0;
  uint64_t dropped_events = 0;  // By retention, from the sources that are listed.
  // What needs attention, such as a full disk, each with its remedy.
  std::vector<std::string> problems;
};

// Holds the events of every source. Ingest publishes them, and readers see them at once; in the
// background the store commits them, merges small segments, drops old ones and looks for damage.
// docs/storage.md describes what lies on disk. Thread-safe.
class Store {
 public:
  // Returns once all that was committed can be queried. Errors give the cause and the remedy.
  static absl::StatusOr<std::unique_ptr<Store>> Open(StoreOptions options);
  // Commits what is left.
  ~Store();

  // For readers.

  // O(1) if nothing changed since the last call, else a copy of one pointer per source.
  std::shared_ptr<const Snapshot> snapshot() const;
  // Waits until the snapshot's version exceeds `version`, and returns only the sources that changed
  // since. For 0, for a version long past, or if a source has gone since, it is the whole
  // snapshot(). The more threads wait, the more changes each gathers.
  absl::StatusOr<std::shared_ptr<const Snapshot>> AwaitChanges(
      uint64_t version, const Cancellation& cancellation) const;
  StoreUsage usage() const;
  // As they apply: a private store has no retention limits.
  const StoreOptions& options() const { return options_; }

  // For ingest. Only one thread at a time may update a given source.

  // While one lives, no commit begins, so a crash keeps all of the checkpoints made meanwhile or
  // none.
  class Batch {
   public:
    explicit Batch(Store* store) : lock_(store->batch_mu_) {}

   private:
    std::scoped_lock<std::mutex> lock_;
  };

  // Starts a segment that may be too large for the heap.
  std::unique_ptr<SegmentOutput> NewSegment() { return NewSegment(SmallBytes()); }
  // Where unnamed temporary files belong.
  std::string scratch_dir() const;
  // Changes one source, or adds it.
  void Update(SourceUpdate update);
  // These three include the sources that snapshots leave out because their events were dropped.
  std::shared_ptr<const Checkpoint> Find(uint64_t id) const;  // Its last; null if it has had none.
  SourceHistory History(uint64_t id) const;
  std::vector<SourceSummary> Summaries() const;
  // Drops a source's events and hides it until it gains new ones. Its resume state stays. The next
  // commit leaves nothing of those events in the directory.
  void DropEvents(uint64_t id);
  // Removes every trace of a source.
  void Erase(uint64_t id);
  // Not OK while the disk is full or failing. Ingest must then read no further.
  absl::Status writable() const;

  // Small records that are committed along with the sources. No value removes the key.
  void SetSetting(const std::string& key, std::optional<std::string> value);
  std::map<std::string, std::string> settings() const;

  // Applies retention, sets damaged segments aside, and makes every checkpoint so far durable.
  absl::Status Commit() { return Commit(/*thorough=*/true); }
  // Merges the small segments of the sources that had a checkpoint since the last call.
  void Merge(const Cancellation& cancellation = {});

 private:
  explicit Store(StoreOptions options);

  absl::Status Load();
  void StartThreads();
  size_t SmallBytes() const;
  int64_t NowNs() const;
  StoredSegment Keep(std::shared_ptr<const Segment> segment);
  StoredSegment Hold(std::shared_ptr<const Segment> segment);
  std::span<const StoredSegment> HeldSegments(uint64_t id) const ABSL_SHARED_LOCKS_REQUIRED(mu_);
  void MergeHeld(uint64_t id);
  void KeepHeld(uint64_t id);
  bool MergeInto(uint64_t id, std::span<const StoredSegment> inputs, SegmentOutput& output,
                 const Cancellation& cancellation);
  bool Replace(uint64_t id, std::span<const StoredSegment> inputs, StoredSegment merged);
  std::unique_ptr<SegmentOutput> NewSegment(size_t max_heap_bytes);
  void SetFailure(const absl::Status& status);
  absl::Status Commit(bool thorough);
  CatalogChanges TakeChanges(bool thorough);
  void DropDamagedAndExpired() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void Publish(uint64_t id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  const StoreOptions options_;
  std::atomic<uint64_t> next_segment_id_ = 1;

  absl::Mutex commit_mu_ ABSL_ACQUIRED_BEFORE(mu_);
  std::unique_ptr<Catalog> catalog_;  // Used under `commit_mu_`. Null in a private store.

  std::mutex batch_mu_;  // Taken before `mu_`.
  mutable absl::Mutex mu_;
  mutable SteadyCondVar changed_;
  mutable std::atomic<int> followers_ = 0;  // In AwaitChanges().
  uint64_t version_ ABSL_GUARDED_BY(mu_) = 1;
  // The source that each of the latest versions changed, back to a removal at most.
  std::deque<uint64_t> changed_ids_ ABSL_GUARDED_BY(mu_);
  mutable std::shared_ptr<const Snapshot> snapshot_ ABSL_GUARDED_BY(mu_);  // Null if out of date.
  std::map<uint64_t, SourceEntry> sources_ ABSL_GUARDED_BY(mu_);
  absl::flat_hash_set<uint64_t> uncommitted_ ABSL_GUARDED_BY(mu_);
  absl::flat_hash_set<uint64_t> unmerged_ ABSL_GUARDED_BY(mu_);
  std::map<std::string, std::string> settings_ ABSL_GUARDED_BY(mu_);
  bool settings_changed_ ABSL_GUARDED_BY(mu_) = false;
  bool needs_purge_ ABSL_GUARDED_BY(mu_) = false;
  absl::Status failure_ ABSL_GUARDED_BY(mu_);
  // Looking through every segment waits for this time, or until this much more has been stored.
  SteadyTime next_review_ ABSL_GUARDED_BY(mu_);
  int64_t bytes_until_review_ ABSL_GUARDED_BY(mu_) = 0;
  bool catalog_was_damaged_ ABSL_GUARDED_BY(mu_) = false;

  // Two, so that a long merge delays no commit, and a slow disk no merge.
  std::jthread committer_;
  std::jthread merger_;
};

}  // namespace tracectl
