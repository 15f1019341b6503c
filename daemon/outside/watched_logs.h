#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "daemon/ingest/ingester.h"
#include "daemon/outside/hang_guard.h"
#include "daemon/outside/procfs.h"
#include "daemon/store/store.h"

namespace tracectl {

// Whether it is a file that grows, and that a job may be writing.
bool IsJobOutput(const SourceInfo& info);

// Whether `file_name` is that of the output of the Slurm job `job`, as with "slurm-4242.out".
bool IsNamedAfterSlurmJob(absl::string_view file_name, absl::string_view job);

// Tells which run a file belongs to. It goes by what ingest has stored, and touches a log's own
// file only to confirm a match. Not thread-safe.
class WatchedLogs {
 public:
  // The arguments are borrowed.
  WatchedLogs(const Store* store, const Ingester* ingester, HangGuard* guard)
      : store_(*store), ingester_(*ingester), guard_(*guard) {}

  // The rest answers as of the last call of this.
  void Refresh();

  bool empty() const { return by_inode_.empty(); }
  absl::flat_hash_set<std::string> runs() const;
  std::optional<std::string> RunOfFile(const FileId& file);
  std::optional<std::string> RunOfSlurmJob(absl::string_view job) const;

 private:
  struct Log {
    std::string shared_key;  // What the rest was looked up for.
    std::string run;
    std::string watch;
    std::string real_path;
    uint64_t inode = 0;
  };

  std::optional<Log> LookUp(const SourceInfo& info) const;

  const Store& store_;
  const Ingester& ingester_;
  HangGuard& guard_;
  absl::flat_hash_map<uint64_t, Log> logs_;                          // By source.
  absl::flat_hash_map<uint64_t, std::vector<const Log*>> by_inode_;  // Those still watched.
};

}  // namespace tracectl
