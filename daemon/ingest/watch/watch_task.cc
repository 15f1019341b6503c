#include "daemon/ingest/watch/watch_task.h"

#include <sys/stat.h>

#include <utility>

#include "util/status_macros.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

constexpr absl::Duration kExpandEvery = absl::Milliseconds(500);
constexpr absl::Duration kExpandPerMatch = absl::Milliseconds(2);

uint64_t DeviceOf(const std::string& path) {
  struct stat info{};
  return stat(path.c_str(), &info) == 0 ? info.st_dev : 0;
}

}  // namespace

WatchTask::WatchTask(TaskPool* pool, WatchedPath watch)
    : Task(watch.path, /*device=*/0),
      pool_(pool),
      watch_(std::make_shared<WatchedPath>(std::move(watch))) {}

std::string WatchTask::problem() const {
  const absl::MutexLock lock(&mu_);
  return problem_;
}

void WatchTask::Retire() {
  const absl::MutexLock lock(&mu_);
  retired_ = true;
  directories_.clear();
}

absl::StatusOr<std::vector<PathMatch>> WatchTask::Expand() const {
  // Each time, because a link in the path may have come to point elsewhere.
  const std::shared_ptr<const IngestSettings> settings = pool_->settings();
  if (!watch_->from_config) RETURN_IF_ERROR(settings->CheckAllowed(*watch_));
  ASSIGN_OR_RETURN(std::vector<PathMatch> matches, ExpandPath(watch_->path, watch_->arguments));
  for (const PathMatch& match : matches) {
    if (watch_->from_config) break;
    RETURN_IF_ERROR(settings->CheckAllowed(match.path, JoinPath(match.folder.real, match.file)));
  }
  std::erase_if(matches, [&](const PathMatch& match) {
    return settings->Excludes(*watch_, match.path) ||
           (!match.file.empty() && settings->Excludes(*watch_, match.folder.shown));
  });
  return matches;
}

std::map<WatchTask::Key, FileSelection> WatchTask::SelectionsOf(
    const std::vector<PathMatch>& matches) const {
  std::map<Key, FileSelection> selections;
  for (const PathMatch& match : matches) {
    Origin origin{.watch = watch_,
                  .run = watch_->run,
                  .root = match.path,
                  .named = !match.file.empty() && match.varying_names == 0};
    if (origin.run.empty()) origin.run = pool_->registry().NameRun(match.path, match.varying_names);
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

void WatchTask::Run(TaskRun& run) {
  const absl::StatusOr<std::vector<PathMatch>> matches = Expand();
  std::map<Key, FileSelection> selections;
  if (matches.ok()) selections = SelectionsOf(*matches);
  // A log is nameless for a moment when it is rotated, and its rotations still matter.
  if (absl::IsNotFound(matches.status())) selections = selections_;
  std::map<Key, uint64_t> devices;
  for (const auto& [key, selection] : selections) {
    if (!selections_.contains(key)) devices[key] = DeviceOf(std::get<0>(key));
  }
  const bool sweep = run.awaited() || SteadyNow() - swept_at_ >= pool_->SweepInterval();
  if (sweep) swept_at_ = SteadyNow();

  const absl::MutexLock lock(&mu_);
  if (retired_) return;
  problem_ = absl::IsNotFound(matches.status()) ? "nothing is there yet; it is read once it appears"
                                                : std::string(matches.status().message());
  std::erase_if(directories_, [&](const auto& task) { return !selections.contains(task.first); });
  for (const auto& [key, selection] : selections) {
    std::shared_ptr<DirectoryTask>& task = directories_[key];
    if (task && !sweep && selections_[key] == selection) continue;
    if (!task) {
      const Folder folder{std::get<0>(key), std::get<1>(key)};
      task = std::make_shared<DirectoryTask>(pool_, folder, devices[key], /*depth=*/0);
    }
    task->Select(selection);
    task->RequestSweep();
    pool_->scheduler().Wake(task, run.waiters);
  }
  selections_ = std::move(selections);
  if (watch_->once) return;
  run.PollWithin(kExpandEvery + kExpandPerMatch * (matches.ok() ? matches->size() : 0));
}

}  // namespace tracectl
