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
#include "daemon/ingest/ingest_context.h"
#include "daemon/ingest/jobs/file_job.h"
#include "daemon/ingest/jobs/notice.h"
#include "daemon/ingest/jobs/scheduler.h"
#include "daemon/ingest/visit.h"

namespace tracectl {

// What a watch wants of one directory.
struct FileSelection {
  // If set: everything in and below it.
  std::optional<Origin> all;
  // Otherwise these files, by name, and their rotations unless the watch reads only once.
  std::map<std::string, Origin> files;

  bool operator==(const FileSelection&) const = default;
};

// Lists one directory, sorts its files into families, and wakes the jobs of those that changed. It
// owns the jobs of its subdirectories.
class DirectoryJob final : public Job, public DirectoryListener {
 public:
  DirectoryJob(IngestContext* context, Folder folder, uint64_t device, int depth);
  ~DirectoryJob() override;

  // These take effect once the job is woken.
  void Select(FileSelection selection);
  // Has the next run wake the subdirectories too.
  void RequestSweep() { sweep_requested_ = true; }

  Next Run(const Turn& turn) override;

  void OnWrite(absl::string_view name) override;
  void OnChange() override;

 private:
  struct Found {
    Origin origin;
    std::set<std::string> names;
    bool closed = false;
    size_t signature = 0;  // Of the names and their stamps.
  };
  struct Listing {
    std::map<std::string, Found> families;
    std::vector<std::string> directories;
  };
  struct Family {
    std::shared_ptr<FileJob> job;
    size_t signature = 0;
  };

  absl::Status Scan(const Turn& turn, const FileSelection& selection, bool sweep);
  absl::StatusOr<Listing> List(const Turn& turn, int directory,
                               const FileSelection& selection) const;
  std::string FamilyName(const std::string& name, const std::vector<std::string>& sorted_names,
                         const Origin& any_origin) const;
  void UpdateFamilies(const Turn& turn, Listing& listing, const Place& place);
  void UpdateChildren(const Turn& turn, const Listing& listing, const FileSelection& selection,
                      uint64_t device, bool sweep);
  void Withdraw(const Family& family);
  void CountEntries(int64_t entries);

  IngestContext* const context_;
  const Folder folder_;
  const int depth_;
  std::atomic<bool> sweep_requested_ = false;

  absl::Mutex mu_;
  std::shared_ptr<const FileSelection> selection_ ABSL_GUARDED_BY(mu_);
  // Only Run() changes it, under `mu_`, and so may read it without.
  absl::flat_hash_map<std::string, Family> families_;

  // For Run() alone.
  std::shared_ptr<const FileSelection> offered_selection_;
  std::map<std::string, std::shared_ptr<DirectoryJob>> children_;
  std::optional<Notice> notice_;
  int subscription_ = Notifier::kNone;
  int64_t entries_ = 0;
};

}  // namespace tracectl
