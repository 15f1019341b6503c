#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/head_index.h"
#include "daemon/ingest/resume_state.pb.h"
#include "daemon/store/store.h"

namespace tracectl {

// A family is a file with its rotations and gzipped copies. However many watches cover it, it is
// read once.
struct FamilyKey {
  std::string path;  // Canonical.
  // For a command's FILE arguments, their run: `diff` may be given one file twice.
  std::string scope;

  static FamilyKey Of(const stored::ResumeState& state) { return {state.family(), state.scope()}; }
  auto operator<=>(const FamilyKey&) const = default;
};

// A source as the store has it, ready to be changed and checkpointed again.
struct ResumedSource {
  SourceUpdate update;
  stored::ResumeState state;
  SourceHistory history;
};

// Knows which stored source came from which file, and hands out ids and the names of runs.
// Thread-safe.
class SourceRegistry {
 public:
  // Reads what `store` holds.
  explicit SourceRegistry(Store* store);

  // An id that no source has. It follows from `path` and from the store, so a source that a crash
  // lost gets the same again, while two nodes that read one file differ.
  uint64_t NewId(absl::string_view path);
  // Updates the store, with `state` as the point to resume from.
  void Checkpoint(SourceUpdate update, const stored::ResumeState& state);
  void Erase(uint64_t id);

  // Unset for a source that has had no checkpoint.
  std::optional<ResumedSource> Resume(uint64_t id) const;
  std::optional<FamilyKey> FamilyOf(uint64_t id) const;
  std::vector<uint64_t> SourcesOf(const FamilyKey& family) const;
  // The sources that were read from a file with this inode, or whose family has this file name.
  std::vector<uint64_t> SourcesWithInode(uint64_t inode) const;
  std::vector<uint64_t> SourcesNamed(absl::string_view name) const;

  // Of the logs, as they were at their checkpoints.
  HeadIndex& heads() { return heads_; }

  // The name of the run at `path`: its last `components`, or more if another run has those.
  std::string NameRun(const std::string& path, int components);
  // Keeps NameRun() from a name that a user chose.
  void ReserveRunName(const std::string& name);

 private:
  struct Entry {
    std::optional<FamilyKey> family;
    std::vector<uint64_t> inodes;

    bool operator==(const Entry&) const = default;
  };

  void Index(const SourceInfo& info, const stored::ResumeState& state)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void Unindex(uint64_t id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  Store* const store_;
  const std::string salt_;
  HeadIndex heads_;

  mutable absl::Mutex mu_;
  absl::flat_hash_map<uint64_t, Entry> entries_ ABSL_GUARDED_BY(mu_);
  std::set<std::pair<FamilyKey, uint64_t>> by_family_ ABSL_GUARDED_BY(mu_);
  std::set<std::pair<uint64_t, uint64_t>> by_inode_ ABSL_GUARDED_BY(mu_);
  absl::flat_hash_map<std::string, std::string> run_names_ ABSL_GUARDED_BY(mu_);  // By path.
  absl::flat_hash_set<std::string> taken_names_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tracectl
