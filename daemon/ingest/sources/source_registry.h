#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/rotation/resume_state.pb.h"
#include "daemon/ingest/sources/live_pacing.h"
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

// A source as it was at its last checkpoint.
struct ResumedSource {
  SourceInfo info;
  std::shared_ptr<const Segment> open;
  stored::ResumeState state;
};

// Knows which stored source came from which file, and hands out ids and the names of runs.
// Thread-safe.
class SourceRegistry {
 public:
  // The first source of its run that has some content.
  struct FirstReader {
    uint64_t id = 0;
    FamilyKey family;
    std::string real_path;
    std::string shown_path;
  };

  // Reads what `store` holds.
  explicit SourceRegistry(Store* store);

  Store& store() const { return *store_; }
  LivePacing& pacing() { return pacing_; }
  // Cancelled once reading must stop, or while the store cannot be written.
  absl::Status CheckWritable(const Cancellation& cancellation) const;

  // An id that no source has. It follows from `path` and from the store, so a source that a crash
  // lost gets the same again, while two nodes that read one file differ.
  uint64_t NewId(absl::string_view path);
  // Updates the store, with `state` as the point to resume from.
  void Checkpoint(SourceUpdate update, const stored::ResumeState& state);
  void Erase(uint64_t id);

  // Unset for a source that has had no checkpoint, or is no file.
  std::optional<ResumedSource> Resume(uint64_t id) const;
  std::optional<FamilyKey> FamilyOf(uint64_t id) const;
  std::vector<uint64_t> SourcesOf(const FamilyKey& family) const;
  // The first two families with the scope and file name of `like` that lie in or below its
  // directory.
  std::vector<FamilyKey> Namesakes(const FamilyKey& like) const;

  // Records the files that `family` has read or is about to read, in the place of those before.
  void SetInodes(const FamilyKey& family, std::vector<uint64_t> inodes);
  // The other families that may have read the file with `inode` under another name: those that
  // have that inode, and rotations of `family` that were taken for logs of their own.
  std::set<FamilyKey> EarlierReaders(const FamilyKey& family, uint64_t inode) const;

  // Notes what a source holds, going by the hashes in `state`, and returns the first source of its
  // run that holds the same. Unset if that is this one, or was the source `replaced`.
  std::optional<FirstReader> FindLookalike(const SourceInfo& info, const stored::ResumeState& state,
                                           uint64_t replaced = 0);
  // The families of the traces whose lookalike has changed or gone since the last call.
  std::set<FamilyKey> TakeFormerCopies();

  // The families whose files repeat some of the events of `family`, as JSON beside a profile does.
  static std::vector<FamilyKey> Abridgements(const FamilyKey& family);
  // The file name of a stored source that `family` is such an abridgement of.
  std::optional<std::string> FindUnabridged(const FamilyKey& family) const;

  // The name of the run at `path`: its last `components`, or more if another run has those.
  std::string NameRun(const std::string& path, int components);
  // Keeps NameRun() from a name that a user chose.
  void ReserveRunName(const std::string& name);

 private:
  struct Entry {
    std::optional<FamilyKey> family;
    size_t content = 0;  // Its key in `first_readers_`.
  };

  void SetFamily(uint64_t id, std::optional<FamilyKey> family) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void SetContent(uint64_t id, size_t content) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  Store* const store_;
  const std::string salt_;
  LivePacing pacing_;

  mutable absl::Mutex mu_;
  absl::flat_hash_map<uint64_t, Entry> entries_ ABSL_GUARDED_BY(mu_);
  // By the file name of their family first.
  std::set<std::tuple<std::string, FamilyKey, uint64_t>> by_family_ ABSL_GUARDED_BY(mu_);
  std::set<std::pair<FamilyKey, uint64_t>> by_abridgement_ ABSL_GUARDED_BY(mu_);
  std::map<FamilyKey, std::vector<uint64_t>> inodes_ ABSL_GUARDED_BY(mu_);
  std::set<std::pair<uint64_t, const FamilyKey*>> by_inode_ ABSL_GUARDED_BY(mu_);
  absl::flat_hash_map<size_t, FirstReader> first_readers_ ABSL_GUARDED_BY(mu_);
  absl::flat_hash_map<size_t, std::set<FamilyKey>> copies_ ABSL_GUARDED_BY(mu_);  // Likewise.
  std::set<FamilyKey> former_copies_ ABSL_GUARDED_BY(mu_);
  absl::flat_hash_map<std::string, std::string> run_names_ ABSL_GUARDED_BY(mu_);  // By path.
  absl::flat_hash_set<std::string> taken_names_ ABSL_GUARDED_BY(mu_);
};

// Lists a file that gives no events, with the reason, for as long as this object lives. It is never
// stored.
class UnreadFile {
 public:
  UnreadFile(SourceRegistry* registry, absl::string_view path);
  UnreadFile(const UnreadFile&) = delete;
  UnreadFile& operator=(const UnreadFile&) = delete;
  ~UnreadFile() { registry_->Erase(id_); }

  void Show(SourceInfo info);

 private:
  SourceRegistry* const registry_;
  const uint64_t id_;
};

}  // namespace tracectl
