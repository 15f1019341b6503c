#include "daemon/ingest/jobs/watch_job.h"

#include <sys/stat.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

constexpr absl::Duration kExpandEvery = absl::Milliseconds(500);
constexpr absl::Duration kExpandPerMatch = absl::Milliseconds(2);

uint64_t DeviceOf(const std::string& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 ? info.st_dev : 0;
}

}  // namespace

absl::Status CheckAllowed(const IngestSettings& settings, absl::string_view path,
                          absl::string_view real_path) {
  if (settings.Allows(real_path)) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      path, " lies outside the directories that clients may watch (",
      absl::StrJoin(settings.allowed_roots, ", "), "); add it to allowed_roots in the config"));
}

WatchJob::WatchJob(IngestContext* context, WatchedPath watch)
    : Job(watch.path, /*device=*/0),
      context_(context),
      watch_(std::make_shared<WatchedPath>(std::move(watch))) {}

std::string WatchJob::problem() const {
  const absl::MutexLock lock(&mu_);
  return problem_;
}

void WatchJob::Retire() {
  const absl::MutexLock lock(&mu_);
  retired_ = true;
  directories_.clear();
}

absl::StatusOr<std::vector<PathMatch>> WatchJob::Expand() const {
  // Each time, because a link in the path may have come to point elsewhere.
  const std::shared_ptr<const IngestSettings> settings = context_->settings();
  if (!watch_->from_config) {
    const std::string fixed(watch_->arguments ? watch_->path : FixedPrefix(watch_->path));
    RETURN_IF_ERROR(CheckAllowed(*settings, watch_->path, ResolveLinks(fixed)));
  }
  ASSIGN_OR_RETURN(std::vector<PathMatch> matches, ExpandPath(watch_->path, watch_->arguments));
  for (const PathMatch& match : matches) {
    if (watch_->from_config) break;
    RETURN_IF_ERROR(CheckAllowed(*settings, match.path, JoinPath(match.folder.real, match.file)));
  }
  return matches;
}

std::map<WatchJob::Key, FileSelection> WatchJob::SelectionsOf(
    const std::vector<PathMatch>& matches) const {
  std::map<Key, FileSelection> selections;
  for (const PathMatch& match : matches) {
    Origin origin{.watch = watch_,
                  .run = watch_->run,
                  .root = match.path,
                  .named = !match.file.empty() && match.varying_names == 0};
    if (origin.run.empty())
      origin.run = context_->registry().NameRun(match.path, match.varying_names);
    FileSelection& selection =
        selections[{match.folder.real, match.folder.shown, match.file.empty()}];
    if (match.file.empty()) {
      selection.all = std::move(origin);
    } else {
      if (match.path == JoinPath(match.folder.shown, match.file)) {
        for (const std::string& name : watch_->relatives) selection.files.emplace(name, origin);
      }
      selection.files.emplace(match.file, std::move(origin));
    }
  }
  return selections;
}

Next WatchJob::Run(const Turn& turn) {
  const absl::StatusOr<std::vector<PathMatch>> matches = Expand();
  std::map<Key, FileSelection> selections;
  if (matches.ok()) selections = SelectionsOf(*matches);
  // A log is nameless for a moment when it is rotated, and its rotations still matter.
  if (absl::IsNotFound(matches.status())) selections = selections_;
  std::map<Key, uint64_t> devices;
  for (const auto& [key, selection] : selections) {
    if (!selections_.contains(key)) devices[key] = DeviceOf(std::get<0>(key));
  }
  const bool sweep = turn.urgent() || SteadyNow() - swept_at_ >= context_->SweepInterval();
  if (sweep) swept_at_ = SteadyNow();

  const absl::MutexLock lock(&mu_);
  if (retired_) return {};
  problem_ = absl::IsNotFound(matches.status()) ? "nothing is there yet; it is read once it appears"
                                                : std::string(matches.status().message());
  std::erase_if(directories_, [&](const auto& job) { return !selections.contains(job.first); });
  for (const auto& [key, selection] : selections) {
    std::shared_ptr<DirectoryJob>& job = directories_[key];
    if (job && !sweep && selections_[key] == selection) continue;
    if (!job) {
      const Folder folder{std::get<0>(key), std::get<1>(key)};
      job = std::make_shared<DirectoryJob>(context_, folder, devices[key], /*depth=*/0);
    }
    job->Select(selection);
    job->RequestSweep();
    context_->scheduler().Wake(job, turn.tickets);
  }
  selections_ = std::move(selections);
  if (watch_->once) return {};
  return {.poll = kExpandEvery + kExpandPerMatch * (matches.ok() ? matches->size() : 0)};
}

}  // namespace tracectl
