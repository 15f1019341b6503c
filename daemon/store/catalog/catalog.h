#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "daemon/store/catalog/durable_source.h"
#include "daemon/store/disk/file_system.h"

namespace tracectl {

class RecordTables;
struct RecordRows;

using Settings = std::map<std::string, std::string>;

// By source, for those whose records are large: see Source.patch in records.proto.
using RecordBases = absl::flat_hash_map<uint64_t, std::string>;

struct CatalogChanges {
  // A source with no checkpoint is removed.
  absl::flat_hash_map<uint64_t, DurableSource> sources;
  std::optional<Settings> settings;
  bool needs_purge = false;  // Something is deleted that must not stay in unused pages.

  bool empty() const { return sources.empty() && !settings && !needs_purge; }
};

// The durable list of sources and their segments. Not thread-safe.
class Catalog {
 public:
  explicit Catalog(std::shared_ptr<FileSystem> file_system);
  ~Catalog();

  // Reads all that is intact, opens its segments, and removes what nothing refers to. A source that
  // lacks a segment comes back as damaged. Another format fails, and nothing is changed. Call once.
  absl::Status Load();
  const absl::flat_hash_map<uint64_t, DurableSource>& sources() const { return committed_; }
  const Settings& settings() const { return settings_; }
  // The highest that Load() met.
  uint64_t last_segment_id() const { return last_segment_id_; }

  // Syncs the new segment files, applies `changes` in one transaction, and removes the files that
  // it made obsolete. After a failure, the next call must include the same sources again.
  absl::Status Commit(const CatalogChanges& changes);

  // If a commit needed it, even one before a crash, writes the database anew, so that nothing of
  // what was deleted from it stays in its files.
  absl::Status Purge() { return needs_purge_ ? Rewrite({}) : absl::OkStatus(); }

  // Whether records were lost to damage, or the whole database had to be written anew.
  bool found_damage() const { return found_damage_; }

 private:
  absl::StatusOr<DurableSource> Assemble(uint64_t id, RecordRows& rows);
  absl::Status RemoveStrayFiles(const absl::flat_hash_set<uint64_t>& referenced);
  absl::Status SyncFiles(const CatalogChanges& changes);
  absl::Status Rewrite(const CatalogChanges& changes);
  void Remember(const CatalogChanges& changes);

  const std::shared_ptr<FileSystem> file_system_;
  std::unique_ptr<RecordTables> tables_;  // Null while the database must be written anew.
  // What the database holds.
  absl::flat_hash_map<uint64_t, DurableSource> committed_;
  RecordBases bases_;
  Settings settings_;
  // The files of commits that failed, but may yet turn out to have reached the disk.
  absl::flat_hash_set<std::shared_ptr<SegmentFile>> in_doubt_;
  uint64_t last_segment_id_ = 0;
  bool needs_purge_ = false;
  bool found_damage_ = false;
};

}  // namespace tracectl
