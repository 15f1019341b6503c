#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/schedule/scheduler.h"
#include "daemon/ingest/sources/family.h"
#include "daemon/ingest/watch/task_pool.h"

namespace tracectl {

// What one directory holds of a family, for one watch.
struct FoundFiles {
  Origin origin;
  Location location;            // Of the family's own name.
  std::set<std::string> paths;  // Canonical.
  // Whether these files alone were asked for, rather than the family as it comes and goes.
  bool closed = false;
};

// The log that `rotation` was rotated from, given that none of its name lies beside it. That is the
// one in the directory above, as with logrotate's olddir, or else the only one below that.
std::optional<FamilyKey> FindLogAbove(const SourceRegistry& registry, const FamilyKey& rotation);

// Finds the files of one family, has them read, and lists those that cannot be.
class FamilyTask final : public Task {
 public:
  FamilyTask(TaskPool* pool, FamilyKey key, uint64_t device);
  ~FamilyTask() override;

  const FamilyKey& key() const { return key_; }

  // These take effect once the task is woken. Where watches overlap, the narrowest one sets the
  // run. With no files from any `finder` the sources stay as they are, but are no longer live.
  void SetFiles(const void* finder, std::optional<FoundFiles> files);
  bool is_watched() const;
  // Has the next run look at every file, not just at the end of the live ones.
  void RequestSurvey() { survey_requested_ = true; }

  void Run(TaskRun& run) override;

 private:
  struct Inputs {
    std::shared_ptr<const IngestSettings> settings;
    std::shared_ptr<const WatchedPath> watch;
    std::set<std::string> paths;

    bool operator==(const Inputs&) const = default;
  };

  std::optional<FoundFiles> MergedFiles() const;
  ReadRequest RequestFor(const FoundFiles& found, const IngestSettings& settings) const;
  absl::StatusOr<LiveFamily::Files> List(const FoundFiles& found, const Family& family,
                                         Search search);
  std::set<std::string> DirectoriesToList(const FoundFiles& found, const Family& family,
                                          Search search) const;
  void AddRotationsIn(const std::string& directory, const FoundFiles& found,
                      std::set<std::string>& paths) const;
  absl::Status ExamineAll(const std::set<std::string>& paths, SniffHints hints);
  void ShowUnreadFiles(const ReadRequest& request, TaskRun& run, const Family& family,
                       const absl::Status& failure);

  TaskPool* const pool_;
  const FamilyKey key_;
  const std::shared_ptr<Family> held_;

  mutable absl::Mutex mu_;
  std::map<const void*, FoundFiles> found_ ABSL_GUARDED_BY(mu_);
  std::atomic<bool> survey_requested_ = true;

  // For Run() alone. The maps are by path.
  std::optional<Inputs> done_once_;  // What a watch that reads only once has had read.
  std::map<std::string, KnownFile> files_;
  std::map<std::string, UnreadFile> unread_;
};

}  // namespace tracectl
