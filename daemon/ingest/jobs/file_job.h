#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/files/file_kind.h"
#include "daemon/ingest/ingest_context.h"
#include "daemon/ingest/jobs/notice.h"
#include "daemon/ingest/jobs/scheduler.h"
#include "daemon/ingest/log/log_family.h"
#include "daemon/ingest/source_registry.h"
#include "daemon/ingest/trace/trace_source.h"
#include "daemon/ingest/visit.h"

namespace tracectl {

// What a directory has found of one family.
struct Offer {
  Place place;
  std::set<std::string> names;
  // Whether these files alone were asked for, rather than the family as it comes and goes.
  bool closed = false;
};

// Reads one family of files: a file, its rotations, and gzipped copies of them.
class FileJob final : public Job {
 public:
  // Keeps a job from running, with all of its sources checkpointed and free to be changed.
  struct Loan {
    std::shared_ptr<FileJob> job;
    std::unique_lock<std::timed_mutex> lock;

    // Has the job survey its files afterwards, even if it reads only once.
    void LookAgain() const;
  };

  FileJob(IngestContext* context, FamilyKey family, uint64_t device);
  ~FileJob() override;

  // Unset if the job is running and does not finish soon.
  static std::optional<Loan> Borrow(std::shared_ptr<FileJob> job);

  // These take effect once the job is woken. Where watches overlap, the narrowest one's offer sets
  // the run. With no offer the sources stay as they are, but are no longer live.
  void SetOffer(const void* offerer, std::optional<Offer> offer);
  bool has_offer() const;
  // Has the next run look at every file, not just at the end of the live one.
  void RequestSurvey();

  Next Run(const Turn& turn) override;

 private:
  struct Member {
    FileStamp stamp;
    FileKind kind;
    bool unreadable = false;
  };

  struct Assignment {
    std::shared_ptr<const IngestSettings> settings;
    std::shared_ptr<const WatchedPath> watch;
    std::set<std::string> names;

    bool operator==(const Assignment&) const = default;
  };

  std::optional<Offer> MergedOffer() const;
  absl::Status ReadFiles(Visit& visit, const Offer& offer, bool survey);
  absl::Duration RestAfter(absl::Duration work) const;
  void Load();
  void Unload(bool watched);
  absl::Status Survey(Visit& visit, const Offer& offer);
  absl::Status FindSteadyMembers(const Visit& visit, const Offer& offer);
  absl::Status FindMembers(const Visit& visit, const Offer& offer, bool list_again);
  absl::StatusOr<Member> Examine(const Visit& visit, const std::string& name) const;
  std::vector<TextFile> FilesOfType(const Visit& visit, FileKind::Type type) const;
  absl::Status UpdateTraces(Visit& visit);
  absl::Status AdoptTrace(const Visit& visit, const TextFile& file);
  std::optional<SourceState> StateIfUnread(Visit& visit, const std::string& name,
                                           const Member& member) const;
  void UpdateNotices(Visit& visit, const absl::Status& failure);

  IngestContext* const context_;
  const FamilyKey family_;

  mutable absl::Mutex mu_;
  std::map<const void*, Offer> offers_ ABSL_GUARDED_BY(mu_);
  std::atomic<bool> survey_requested_ = true;

  std::timed_mutex running_;  // Guards all below.
  bool loaded_ = false;
  // What a watch that reads only once has had read.
  std::optional<Assignment> done_once_;
  std::map<std::string, Member> members_;
  std::map<std::string, Notice> notices_;
  std::map<std::string, TraceSource> traces_;  // By file name, less ".gz".
  LogFamily logs_;
};

}  // namespace tracectl
