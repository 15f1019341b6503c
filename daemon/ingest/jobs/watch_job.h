#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "daemon/ingest/files/path_pattern.h"
#include "daemon/ingest/ingest_context.h"
#include "daemon/ingest/jobs/directory_job.h"
#include "daemon/ingest/jobs/scheduler.h"
#include "daemon/ingest/visit.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// PermissionDenied unless clients may watch `real_path`, which users know as `path`.
absl::Status CheckAllowed(const IngestSettings& settings, absl::string_view path,
                          absl::string_view real_path);

// Keeps a DirectoryJob for each directory that one watched path names or matches now, and starts
// the sweeps that find what inotify does not tell.
class WatchJob final : public Job {
 public:
  WatchJob(IngestContext* context, WatchedPath watch);

  const WatchedPath& watch() const { return *watch_; }
  // Why nothing can be read now; empty if all is well.
  std::string problem() const;

  // Lets go of the directories. The job does nothing from then on.
  void Retire();

  Next Run(const Turn& turn) override;

 private:
  // Real path, shown path, and whether it is all of the directory.
  using Key = std::tuple<std::string, std::string, bool>;

  absl::StatusOr<std::vector<PathMatch>> Expand() const;
  std::map<Key, FileSelection> SelectionsOf(const std::vector<PathMatch>& matches) const;

  IngestContext* const context_;
  const std::shared_ptr<const WatchedPath> watch_;

  mutable absl::Mutex mu_;
  bool retired_ ABSL_GUARDED_BY(mu_) = false;
  std::string problem_ ABSL_GUARDED_BY(mu_);
  std::map<Key, std::shared_ptr<DirectoryJob>> directories_ ABSL_GUARDED_BY(mu_);

  // For Run() alone.
  std::map<Key, FileSelection> selections_;
  SteadyTime swept_at_ = kLongAgo;
};

}  // namespace tracectl
