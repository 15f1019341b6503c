#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/files/folder.h"
#include "daemon/ingest/files/notifier.h"
#include "daemon/ingest/schedule/scheduler.h"
#include "daemon/ingest/sources/read_request.h"
#include "daemon/ingest/watch/family_task.h"
#include "daemon/ingest/watch/task_pool.h"

namespace tracectl {

// What a watch wants of one directory.
struct FileSelection {
  // If set: everything in and below it.
  std::optional<Origin> all;
  // Otherwise these files, by name, and their rotations unless the watch reads only once.
  std::map<std::string, Origin> files;

  bool operator==(const FileSelection&) const = default;
};

// Lists one directory, sorts its files into families, and wakes the tasks of those that changed. It
// owns the tasks of its subdirectories.
class DirectoryTask final : public Task, public DirectoryListener {
 public:
  DirectoryTask(TaskPool* pool, Folder folder, uint64_t device, int depth);
  ~DirectoryTask() override;

  // These take effect once the task is woken.
  void Select(FileSelection selection);
  // Has the next run wake the subdirectories too.
  void RequestSweep() { sweep_requested_ = true; }

  void Run(TaskRun& run) override;

  void OnWrite(absl::string_view name) override;
  void OnChange() override;

 private:
  // Hashes of a family's paths and their stamps.
  struct Signature {
    size_t growth = 0;  // The size and times of the file that has the family's own name.
    size_t rest = 0;
  };
  struct Found {
    FoundFiles files;
    Signature signature;
  };
  struct Listing {
    std::map<std::string, Found> families;  // By FamilyKey::path.
    std::vector<std::string> directories;
  };
  struct KnownFamily {
    std::shared_ptr<FamilyTask> task;
    Signature signature;
  };

  absl::Status Scan(const TaskRun& run, const FileSelection& selection, bool sweep);
  absl::StatusOr<Listing> List(const TaskRun& run, int directory,
                               const FileSelection& selection) const;
  std::string FamilyPath(const std::string& name, const std::vector<std::string>& sorted_names,
                         const Origin& any_origin) const;
  void UpdateFamilies(const TaskRun& run, Listing& listing, const Location& location);
  void UpdateChildren(const TaskRun& run, const Listing& listing, const FileSelection& selection,
                      uint64_t device, bool sweep);
  void Withdraw(const KnownFamily& family);
  void CountEntries(int64_t entries);

  TaskPool* const pool_;
  const Folder folder_;
  const int depth_;
  std::atomic<bool> sweep_requested_ = false;
  std::atomic<bool> changed_ = false;  // Since it was last listed, says inotify.

  absl::Mutex mu_;
  std::shared_ptr<const FileSelection> selection_ ABSL_GUARDED_BY(mu_);
  // Only Run() changes it, under `mu_`, and so may read it without.
  absl::flat_hash_map<std::string, KnownFamily> families_;

  // For Run() alone.
  std::shared_ptr<const FileSelection> applied_selection_;
  std::map<std::string, std::shared_ptr<DirectoryTask>> children_;
  std::optional<UnreadFile> refusal_;
  int subscription_ = Notifier::kNone;
  int64_t entries_ = 0;
  int sweeps_to_skip_ = 0;
};

}  // namespace tracectl
