#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "daemon/store/file_system.h"
#include "daemon/store/snapshot.h"

namespace tracectl {

class SegmentOutput;
struct SourceUpdate;
struct StoredSource;

struct StoreOptions {
  // Empty makes a private store, which never syncs, drops nothing and leaves nothing behind.
  std::string state_dir;
  // The oldest events are dropped once all take more than this, or were stored longer ago than
  // this. Zero is no limit.
  uint64_t retention_bytes = uint64_t{10} << 30;
  absl::Duration retention_time = absl::Hours(30 * 24);
  // Ingest pauses rather than leave the job less of the disk than this.
  uint64_t min_free_bytes = uint64_t{256} << 20;

  absl::Duration commit_interval = absl::Seconds(1);
  // Stands in for the directory that `state_dir` names.
  std::shared_ptr<FileSystem> file_system;
  std::function<absl::Time()> now = absl::Now;
};

struct StoreUsage {
  uint64_t stored_bytes = 0;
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
  // Returns true once the snapshot's version exceeds `version`, or false at the deadline.
  bool WaitForChange(uint64_t version, absl::Time deadline) const;
  StoreUsage usage() const;
  // As they apply: a private store has no retention limits.
  const StoreOptions& options() const;

  // For ingest. Only one thread at a time may update a given source.

  // Starts a segment that may be too large for the heap.
  std::unique_ptr<SegmentOutput> NewSegment();
  // Where unnamed temporary files belong.
  std::string scratch_dir() const;
  // Changes one source, or adds it.
  void Update(SourceUpdate update);
  // Also finds the sources that snapshots leave out because their events were dropped.
  std::optional<StoredSource> Find(uint64_t id) const;
  std::vector<uint64_t> SourceIds() const;
  // The sources that lost a segment to damage, and have not been rebuilt.
  std::vector<uint64_t> DamagedSourceIds() const;
  // Drops a source's events and hides it until it gains new ones. Its resume state stays.
  void DropEvents(uint64_t id);
  // Removes every trace of a source.
  void Erase(uint64_t id);
  // Not OK while the disk is full or failing. Ingest must then read no further.
  absl::Status writable() const;

  // Small records that are committed along with the sources. An empty value removes the key.
  void SetSetting(const std::string& key, std::string value);
  std::map<std::string, std::string> settings() const;

  // Applies retention, sets damaged segments aside, and makes every checkpoint so far durable.
  absl::Status Commit();

 private:
  class Impl;
  explicit Store(std::unique_ptr<Impl> impl);

  const std::unique_ptr<Impl> impl_;
};

}  // namespace tracectl
