#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "daemon/ingest/schedule/scheduler.h"
#include "daemon/ingest/sources/live_family.h"
#include "daemon/ingest/sources/read_request.h"
#include "daemon/ingest/sources/source_registry.h"
#include "daemon/ingest/sources/trace_source.h"

namespace tracectl {

class FamilyTable;

// The sources of one file with its rotations and gzipped copies. It is the only owner of these, and
// is reached only through a LockedFamily.
class Family {
 public:
  Family(FamilyTable* table, FamilyKey key);
  ~Family();

  bool has_logs() const { return !logs_.sources().empty(); }
  bool empty() const { return !has_logs() && traces_.empty(); }

  // Reads on in the files that are being written. Returns false if that takes a Survey().
  bool ReadOn(const ReadRequest& request, TaskRun& run);
  // Finds out what became of each file that `list` gives, and reads all that is new. A file that
  // was read under another family's name, and has moved here since, brings its source along.
  // Unavailable if that family is busy.
  absl::Status Survey(const ReadRequest& request, TaskRun& run, LiveFamily::Lister list);

  // Checkpoints every source, which may then be changed in the store until the lock is let go.
  void Unload();
  // The same for a family that is no longer watched, and so no longer live.
  void Close();
  // Drops a source's events, and all else that it quotes, but remembers how far it was read.
  void Forget(uint64_t id);

 private:
  friend class FamilyTable;

  void Load();
  void RecordInodes(const LiveFamily::Files& files);
  absl::StatusOr<std::unique_ptr<LiveSource>> AdoptLog(const ReadRequest& request,
                                                       const InputFile& file);
  absl::Status AdoptTrace(const ReadRequest& request, const InputFile& file);
  absl::Status UpdateTraces(const ReadRequest& request, TaskRun& run, LiveFamily::Files files);
  bool IsMadeFrom(const InputFile& file, const InputFile& twin, TaskRun& run);
  TraceSource* TraceAt(const std::string& path);
  absl::Status Displace(const SourceRegistry::FirstReader& earlier, const std::string& reason,
                        const TaskRun& run);

  FamilyTable* const table_;
  SourceRegistry* const registry_;
  const FamilyKey key_;

  std::timed_mutex mu_;  // Guards all below.
  bool loaded_ = false;
  LiveFamily logs_;
  std::list<TraceSource> traces_;
};

struct LockedFamily {
  std::shared_ptr<Family> family;
  std::unique_lock<std::timed_mutex> lock;

  Family* operator->() const { return family.get(); }
};

// Holds one Family for each key, for as long as anyone else does. Thread-safe.
class FamilyTable {
 public:
  explicit FamilyTable(SourceRegistry* registry) : registry_(registry) {}

  SourceRegistry* registry() const { return registry_; }

  // Keeps what the family has in memory, such as a log's reader, from one lock to the next.
  std::shared_ptr<Family> Hold(const FamilyKey& key);
  // Unset if another thread has it for longer than `patience`.
  std::optional<LockedFamily> Lock(const FamilyKey& key,
                                   absl::Duration patience = absl::Milliseconds(50));
  bool IsHeld(const FamilyKey& key) const;

  // Removes a source, unless its family is busy. Returns whether it did.
  bool TryErase(uint64_t id);

 private:
  friend class Family;

  SourceRegistry* const registry_;
  mutable absl::Mutex mu_;
  std::map<FamilyKey, std::weak_ptr<Family>> families_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tracectl
