#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/files/file_names.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// How the files of one family begin.
struct FamilyHeads {
  std::string run;
  std::string scope;  // These two are its FamilyKey.
  std::string path;
  std::vector<std::string> heads;

  bool operator==(const FamilyHeads&) const = default;
};

// Finds the logs that a file may be a copy of: those of its run that begin as it does, unless their
// paths say that another process wrote them. Thread-safe.
class HeadIndex {
 public:
  // Replaces what was known of the source.
  void Set(uint64_t id, FamilyHeads family);
  void Erase(uint64_t id);

  // The sources of other families that look like `family`: at most 32, the nearest paths first.
  std::vector<uint64_t> LookAlikes(const FamilyHeads& family) const;

  // A log and its copy may be found at the same moment, and neither is here until it has been read.
  // So only one of the families that look alike may hold a claim. Null if none came free soon.
  std::shared_ptr<const void> Claim(FamilyHeads family);

 private:
  struct Entry {
    explicit Entry(FamilyHeads heads) : family(std::move(heads)), writer(family.path) {}
    bool LooksLike(const Entry& other) const;

    FamilyHeads family;
    WriterName writer;
  };

  void EraseLocked(uint64_t id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  mutable absl::Mutex mu_;
  absl::flat_hash_map<uint64_t, std::unique_ptr<Entry>> entries_ ABSL_GUARDED_BY(mu_);
  // By a hash of the run and of the first bytes of a head.
  absl::flat_hash_map<size_t, absl::flat_hash_map<uint64_t, const Entry*>> buckets_
      ABSL_GUARDED_BY(mu_);
  std::list<Entry> claims_ ABSL_GUARDED_BY(mu_);
  SteadyCondVar claim_ended_;
};

}  // namespace tracectl
