#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/ingest/watch/ingest_config.h"
#include "daemon/store/store.h"
#include "util/cancellation.h"

namespace tracectl {

struct WatchStatus {
  std::string path;
  std::string run;      // As configured; empty if runs are named after their directories.
  std::string problem;  // Why nothing can be read there now; empty if all is well.
  bool once = false;
};

// Finds the files that watches name, follows them, and keeps their events in a store, each exactly
// once. It never writes to them, and holds none open between reads. Thread-safe.
class Ingester {
 public:
  // Starts on the config's watches and those that Watch() stored, without waiting for any file.
  // Fails on a bad rule file, zone or path. `store` must outlive the result.
  static absl::StatusOr<std::unique_ptr<Ingester>> Start(Store* store,
                                                         const IngestOptions& options);
  // Stops, and waits for every read to return.
  virtual ~Ingester() = default;

  // Fails exactly if Start() would refuse `config`. Reads no watched file.
  static absl::Status Check(const IngestConfig& config);

  // Replaces the config. On failure the old one stays.
  virtual absl::Status Reconfigure(const IngestConfig& config) = 0;

  // Adds a watch, which outlasts restarts unless it is `once` or `arguments`. Watching a path again
  // replaces its settings. InvalidArgument for a relative path or an unknown zone, NotFound for a
  // missing argument, PermissionDenied outside the allowed roots.
  virtual absl::Status Watch(const WatchSpec& spec) = 0;
  // Stops reading; the events stay. NotFound if `path` is not watched, FailedPrecondition if it is
  // the config that watches it.
  virtual absl::Status Unwatch(const std::string& path) = 0;
  // Drops a run's events, and returns how many sources it had; NotFound if none. What its files
  // hold now is not read again for as long as they stay watched. Unavailable if a file is too busy.
  virtual absl::StatusOr<uint64_t> Forget(const std::string& run) = 0;

  // Returns once all that the files hold now is in the store's snapshot, and committed. Calls
  // `report` about ten times a second until then. Fails if the store cannot be written.
  virtual absl::Status Wait(const Cancellation& cancellation, absl::FunctionRef<void()> report) = 0;

  // Sorted by path.
  virtual std::vector<WatchStatus> watches() const = 0;
  // What needs attention, such as a broken rule file or a read that hangs, each with its remedy.
  virtual std::vector<std::string> problems() const = 0;
  // Those of the rule file in force, if any.
  virtual RoleNames role_names() const = 0;
  // Bytes that the files are known to hold and that have not been read yet.
  virtual uint64_t lag_bytes() const = 0;
  // Whether work is still being handed out, for a watchdog. A hung mount does not make it false.
  virtual bool alive() const = 0;

  // Stops reading, and commits how far each log was read. Returns false if a read hangs: the
  // destructor would then hang too, so the process should leave with _exit().
  virtual bool Stop() = 0;
};

}  // namespace tracectl
