#include "daemon/ingest/ingester.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/files/path_pattern.h"
#include "daemon/ingest/sources/read_request.h"
#include "daemon/ingest/watch/family_task.h"
#include "daemon/ingest/watch/task_pool.h"
#include "daemon/ingest/watch/upkeep_task.h"
#include "daemon/ingest/watch/watch_spec.h"
#include "daemon/ingest/watch/watch_task.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// A read is reported as hanging after this many times the silence that costs it its thread.
constexpr int kReportStuckAfter = 5;
constexpr absl::string_view kWatchSettingPrefix = "watch ";
constexpr size_t kMaxWatches = 10'000;

absl::Status SetByConfig(const std::string& path) {
  return absl::FailedPreconditionError(absl::StrCat(
      path, " is watched by the daemon's config or flags; change or remove it there, and reload"));
}

// The path, and for a FILE argument its run: `diff` may be given one file twice.
using WatchKey = std::pair<std::string, std::string>;
WatchKey KeyOf(const WatchedPath& watch) { return {watch.path, watch.arguments ? watch.run : ""}; }

class FileIngester final : public Ingester {
 public:
  FileIngester(Store* store, IngestOptions options)
      : store_(*store), registry_(store), pool_(&families_, std::move(options)) {}
  ~FileIngester() override { FileIngester::Stop(); }

  absl::Status Reconfigure(const IngestConfig& config) override {
    ASSIGN_OR_RETURN(ParsedConfig parsed, ParseIngestConfig(config));
    upkeep_->Configure(config.rules_path, std::move(parsed.rules_text), std::move(parsed.settings));
    const absl::MutexLock lock(&mu_);
    std::erase_if(watches_, [&](const auto& entry) {
      const WatchedPath& watch = entry.second->watch();
      const bool dropped = watch.from_config && std::ranges::count(parsed.watches, watch) == 0;
      if (dropped) entry.second->Retire();
      return dropped;
    });
    for (WatchedPath& watch : parsed.watches) StartWatch(std::move(watch));
    StartStored();
    pool_.scheduler().Wake(upkeep_);
    return absl::OkStatus();
  }

  absl::Status Watch(const WatchSpec& spec) override {
    if (spec.paths.empty()) return absl::InvalidArgumentError("name at least one path to watch");
    std::vector<WatchedPath> watches;
    RETURN_IF_ERROR(AddPaths(spec, /*from_config=*/false, watches));
    for (const WatchedPath& watch : watches) {
      RETURN_IF_ERROR(CheckWatch(watch, *pool_.settings()));
    }
    RETURN_IF_ERROR(Add(std::move(watches), spec.timezone));
    // A commit that fails is retried, and shows in status.
    if (!spec.once && !spec.arguments) store_.Commit().IgnoreError();
    return absl::OkStatus();
  }

  absl::Status Unwatch(const std::string& path) override {
    ASSIGN_OR_RETURN(const std::string normal, NormalPath(path));
    RETURN_IF_ERROR(Remove(normal));
    EraseDroppedAndUnwatched();
    store_.Commit().IgnoreError();
    return absl::OkStatus();
  }

  absl::StatusOr<uint64_t> Forget(const std::string& run) override {
    uint64_t sources = 0;
    const std::shared_ptr<const Snapshot> snapshot = store_.snapshot();
    for (const auto& source : snapshot->sources) {
      const SourceInfo& info = source->info;
      if (info.run != run) continue;
      ++sources;
      const std::optional<FamilyKey> key = registry_.FamilyOf(info.id);
      if (!key) {
        store_.DropEvents(info.id);
        continue;
      }
      const auto family = families_.Lock(*key, patience());
      if (!family) {
        return absl::UnavailableError(absl::StrCat(
            info.path, " is still being read, so not all of the run is forgotten; try again"));
      }
      (*family)->Forget(info.id);
    }
    if (sources == 0) {
      return absl::NotFoundError(
          absl::StrCat("no run is named \"", run, "\"; `tracectl runs` lists them"));
    }
    EraseDroppedAndUnwatched();
    if (const absl::Status status = store_.Commit(); !status.ok()) {
      return absl::UnavailableError(absl::StrCat(
          "the run is hidden, but a restart may bring it back until the state directory can be "
          "written again: ",
          status.message()));
    }
    return sources;
  }

  absl::Status Wait(const Cancellation& cancellation, absl::FunctionRef<void()> report) override {
    const auto check = [&] {
      return stopped_ ? absl::UnavailableError("the daemon is stopping") : cancellation.Check();
    };
    const auto tick = [&] {
      report();
      return check();
    };
    for (uint64_t seen = UINT64_MAX; std::exchange(seen, pool_.pauses()) != pool_.pauses();) {
      // A commit finds out whether the disk has room again, and what is damaged.
      store_.Commit().IgnoreError();
      RETURN_IF_ERROR(store_.writable());
      RETURN_IF_ERROR(RunAll(std::array{upkeep_}, tick));
      RETURN_IF_ERROR(RunAll(WatchTasks(), tick));
      RETURN_IF_ERROR(RunAll(LeavingTasks(), tick));
      RETURN_IF_ERROR(check());
    }
    return store_.Commit().ok() ? absl::OkStatus() : store_.writable();
  }

  std::vector<WatchStatus> watches() const override {
    std::vector<WatchStatus> watches;
    for (const std::shared_ptr<WatchTask>& task : WatchTasks()) {
      watches.push_back({ToValidUtf8(task->watch().path), task->watch().run,
                         ToValidUtf8(task->problem()), task->watch().once});
    }
    return watches;
  }

  RoleNames role_names() const override { return pool_.settings()->reader.role_names(); }

  std::vector<std::string> problems() const override {
    std::vector<std::string> problems;
    if (const std::string problem = upkeep_->problem(); !problem.empty()) {
      problems.push_back(ToValidUtf8(problem));
    }
    const absl::Duration silence = patience();
    for (const std::string& path : pool_.scheduler().Stuck(silence)) {
      problems.push_back(absl::StrCat("reading ", ToValidUtf8(path), " has hung for over ",
                                      absl::FormatDuration(silence), "; check its mount"));
    }
    return problems;
  }

  uint64_t lag_bytes() const override {
    uint64_t lag = 0;
    const std::shared_ptr<const Snapshot> snapshot = store_.snapshot();
    for (const auto& source : snapshot->sources) {
      const SourceInfo& info = source->info;
      if (info.state == SourceState::kLoading) lag += info.bytes_total - info.bytes_read;
    }
    return lag;
  }

  bool alive() const override { return pool_.scheduler().alive(); }

  bool Stop() override {
    stopped_ = true;
    const bool stopped = pool_.scheduler().Stop();
    pool_.notifier().Stop();
    for (const std::shared_ptr<FamilyTask>& task : pool_.FamilyTasks()) {
      if (const auto family = families_.Lock(task->key())) (*family)->Unload();
    }
    store_.Commit().IgnoreError();
    return stopped;
  }

 private:
  // Runs `tasks` and all that they wake, calling `tick` meanwhile.
  template <typename Tasks>
  absl::Status RunAll(const Tasks& tasks, absl::FunctionRef<absl::Status()> tick) {
    const auto finished = std::make_shared<std::promise<void>>();
    const std::future<void> done = finished->get_future();
    {
      const Waiters waiters = {
          std::shared_ptr<void>(finished.get(), [finished](void*) { finished->set_value(); })};
      for (const auto& task : tasks) pool_.scheduler().Wake(task, waiters);
    }
    while (done.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
      RETURN_IF_ERROR(tick());
    }
    return absl::OkStatus();
  }

  // How long a read may take before it is said to hang.
  absl::Duration patience() const { return kReportStuckAfter * pool_.options().stuck_after; }

  // Those whose files or watches have gone.
  std::vector<std::shared_ptr<Task>> LeavingTasks() const {
    std::vector<std::shared_ptr<Task>> tasks;
    for (const std::shared_ptr<FamilyTask>& task : pool_.FamilyTasks()) {
      if (!task->is_watched()) tasks.push_back(task);
    }
    return tasks;
  }

  absl::Status Add(std::vector<WatchedPath> watches, const std::string& timezone) {
    const absl::MutexLock lock(&mu_);
    if (watches_.size() + watches.size() > kMaxWatches) {
      return absl::ResourceExhaustedError(
          absl::StrCat("a daemon takes at most ", kMaxWatches,
                       " paths; name their directory or a glob instead"));
    }
    for (WatchedPath& watch : watches) {
      const auto known = watches_.find(KeyOf(watch));
      if (known == watches_.end() || !known->second->watch().from_config) continue;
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
        store_.SetSetting(absl::StrCat(kWatchSettingPrefix, watch.path),
                          record.SerializeAsString());
      }
      StartWatch(std::move(watch));
    }
    return absl::OkStatus();
  }

  absl::Status Remove(const std::string& path) {
    const absl::MutexLock lock(&mu_);
    const auto watch = watches_.lower_bound({path, ""});
    if (watch == watches_.end() || watch->first.first != path) {
      return absl::NotFoundError(
          absl::StrCat(path, " is not watched; `tracectl status` lists the paths that are"));
    }
    if (watch->second->watch().from_config) return SetByConfig(path);
    watch->second->Retire();
    watches_.erase(watch);
    store_.SetSetting(absl::StrCat(kWatchSettingPrefix, path), std::nullopt);
    return absl::OkStatus();
  }

  // A source whose events were dropped is remembered only so that its watch does not read it again.
  void EraseDroppedAndUnwatched() {
    const absl::MutexLock lock(&mu_);
    for (const SourceSummary& summary : store_.Summaries()) {
      const auto source = summary.history.hidden ? registry_.Resume(summary.id) : std::nullopt;
      if (source && !watches_.contains({source->state.watch(), source->state.scope()})) {
        families_.TryErase(summary.id);
      }
    }
  }

  std::vector<std::shared_ptr<WatchTask>> WatchTasks() const {
    const absl::MutexLock lock(&mu_);
    std::vector<std::shared_ptr<WatchTask>> tasks;
    tasks.reserve(watches_.size());
    for (const auto& [key, task] : watches_) tasks.push_back(task);
    return tasks;
  }

  // Replaces the watch's task, unless that is the same.
  void StartWatch(WatchedPath watch) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    std::shared_ptr<WatchTask>& task = watches_[KeyOf(watch)];
    if (task && task->watch() == watch && !watch.once) return;
    if (task) task->Retire();
    // Here rather than in the task, so that of two runs with one name the first listed keeps it.
    if (!watch.run.empty()) {
      registry_.ReserveRunName(watch.run);
    } else if (FixedPrefix(watch.path) == watch.path) {
      registry_.NameRun(watch.path, 1);
    }
    task = std::make_shared<WatchTask>(&pool_, std::move(watch));
    pool_.scheduler().Wake(task);
  }

  // Clients' watches are kept among the store's settings. Those of the config come first.
  void StartStored() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    for (const auto& [key, value] : store_.settings()) {
      absl::string_view path = key;
      stored::Watch record;
      if (!absl::ConsumePrefix(&path, kWatchSettingPrefix) || !record.ParseFromString(value)) {
        continue;
      }
      WatchedPath watch{std::string(path),
                        record.run(),
                        LoadZone(record.timezone()).value_or(std::nullopt),
                        {record.exclude().begin(), record.exclude().end()}};
      if (!watches_.contains(KeyOf(watch))) StartWatch(std::move(watch));
    }
  }

  Store& store_;
  SourceRegistry registry_;
  FamilyTable families_{&registry_};
  TaskPool pool_;
  const std::shared_ptr<UpkeepTask> upkeep_ = std::make_shared<UpkeepTask>(&pool_);
  std::atomic<bool> stopped_ = false;
  mutable absl::Mutex mu_;
  std::map<WatchKey, std::shared_ptr<WatchTask>> watches_ ABSL_GUARDED_BY(mu_);
};

}  // namespace

absl::StatusOr<std::unique_ptr<Ingester>> Ingester::Start(Store* store,
                                                          const IngestOptions& options) {
  auto ingester = std::make_unique<FileIngester>(store, options);
  RETURN_IF_ERROR(ingester->Reconfigure(options.config));
  return ingester;
}

absl::Status Ingester::Check(const IngestConfig& config) {
  return ParseIngestConfig(config).status();
}

}  // namespace tracectl
