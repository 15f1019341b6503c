#include "daemon/ingest/watch/watch_list.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/ingest/files/path_pattern.h"
#include "daemon/ingest/watch/watch_spec.h"

namespace tracectl {
namespace {

constexpr absl::string_view kWatchSettingPrefix = "watch ";
constexpr size_t kMaxWatches = 10'000;

absl::Status SetByConfig(const std::string& path) {
  return absl::FailedPreconditionError(absl::StrCat(
      path, " is watched by the daemon's config or flags; change or remove it there, and reload"));
}

}  // namespace

WatchList::Key WatchList::KeyOf(const WatchedPath& watch) {
  return {watch.path, watch.arguments ? watch.run : ""};
}

void WatchList::Configure(std::vector<WatchedPath> watches) {
  const absl::MutexLock lock(&mu_);
  std::erase_if(tasks_, [&](const auto& entry) {
    const WatchedPath& watch = entry.second->watch();
    const bool dropped = watch.from_config && std::ranges::count(watches, watch) == 0;
    if (dropped) entry.second->Retire();
    return dropped;
  });
  for (WatchedPath& watch : watches) Start(std::move(watch));
  StartStored();
}

absl::Status WatchList::Add(std::vector<WatchedPath> watches, const std::string& timezone) {
  const absl::MutexLock lock(&mu_);
  if (tasks_.size() + watches.size() > kMaxWatches) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a daemon takes at most ", kMaxWatches, " paths; name their directory or a glob instead"));
  }
  for (WatchedPath& watch : watches) {
    const auto known = tasks_.find(KeyOf(watch));
    if (known == tasks_.end() || !known->second->watch().from_config) continue;
    watch.from_config = true;
    if (watch != known->second->watch()) return SetByConfig(watch.path);
  }
  for (WatchedPath& watch : watches) {
    if (watch.from_config) continue;
    if (!watch.once && !watch.arguments) {
      stored::Watch record;
      record.set_run(watch.run);
      record.set_timezone(timezone);
      record.mutable_exclude()->Add(watch.exclude.begin(), watch.exclude.end());
      pool_->registry().store().SetSetting(absl::StrCat(kWatchSettingPrefix, watch.path),
                                           record.SerializeAsString());
    }
    Start(std::move(watch));
  }
  return absl::OkStatus();
}

absl::Status WatchList::Remove(const std::string& path) {
  const absl::MutexLock lock(&mu_);
  const auto watch = tasks_.lower_bound({path, ""});
  if (watch == tasks_.end() || watch->first.first != path) {
    return absl::NotFoundError(
        absl::StrCat(path, " is not watched; `tracectl status` lists the paths that are"));
  }
  if (watch->second->watch().from_config) return SetByConfig(path);
  watch->second->Retire();
  tasks_.erase(watch);
  pool_->registry().store().SetSetting(absl::StrCat(kWatchSettingPrefix, path), std::nullopt);
  return absl::OkStatus();
}

void WatchList::EraseDroppedAndUnwatched() {
  const absl::MutexLock lock(&mu_);
  for (const SourceSummary& summary : pool_->registry().store().Summaries()) {
    const auto source =
        summary.history.hidden ? pool_->registry().Resume(summary.id) : std::nullopt;
    if (source && !tasks_.contains({source->state.watch(), source->state.scope()})) {
      pool_->families().TryErase(summary.id);
    }
  }
}

std::vector<std::shared_ptr<WatchTask>> WatchList::tasks() const {
  const absl::MutexLock lock(&mu_);
  std::vector<std::shared_ptr<WatchTask>> tasks;
  tasks.reserve(tasks_.size());
  for (const auto& [key, task] : tasks_) tasks.push_back(task);
  return tasks;
}

void WatchList::Start(WatchedPath watch) {
  std::shared_ptr<WatchTask>& task = tasks_[KeyOf(watch)];
  if (task && task->watch() == watch && !watch.once) return;
  if (task) task->Retire();
  // Here rather than in the task, so that of two runs with one name the first listed keeps it.
  if (!watch.run.empty()) {
    pool_->registry().ReserveRunName(watch.run);
  } else if (FixedPrefix(watch.path) == watch.path) {
    pool_->registry().NameRun(watch.path, 1);
  }
  task = std::make_shared<WatchTask>(pool_, std::move(watch));
  pool_->scheduler().Wake(task);
}

void WatchList::StartStored() {
  for (const auto& [key, value] : pool_->registry().store().settings()) {
    absl::string_view path = key;
    stored::Watch record;
    if (!absl::ConsumePrefix(&path, kWatchSettingPrefix) || !record.ParseFromString(value)) {
      continue;
    }
    WatchedPath watch{std::string(path),
                      record.run(),
                      LoadZone(record.timezone()).value_or(std::nullopt),
                      {record.exclude().begin(), record.exclude().end()}};
    if (!tasks_.contains(KeyOf(watch))) Start(std::move(watch));
  }
}

}  // namespace tracectl
