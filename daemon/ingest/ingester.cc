#include "daemon/ingest/ingester.h"

#include <array>
#include <atomic>
#include <chrono>
#include <future>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "daemon/ingest/watch/family_task.h"
#include "daemon/ingest/watch/task_pool.h"
#include "daemon/ingest/watch/upkeep_task.h"
#include "daemon/ingest/watch/watch_list.h"
#include "daemon/ingest/watch/watch_spec.h"
#include "daemon/ingest/watch/watch_task.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// A read is reported as hanging after this many times the silence that costs it its thread.
constexpr int kReportStuckAfter = 5;

// Adds up the files that are, or since the first call have been, behind.
class ProgressTally {
 public:
  IngestProgress Update(const Snapshot& snapshot) {
    IngestProgress progress;
    for (const auto& source : snapshot.sources) {
      const SourceInfo& info = source->info;
      const bool loading = info.state == SourceState::kLoading;
      if (loading) seen_.insert(info.id);
      if (!seen_.contains(info.id)) continue;
      progress.bytes_total += info.bytes_total;
      progress.bytes_read += loading ? info.bytes_read : info.bytes_total;
      if (loading && (progress.path.empty() || info.bytes_read > 0)) progress.path = info.path;
    }
    return progress;
  }

 private:
  absl::flat_hash_set<uint64_t> seen_;
};

}  // namespace

class Ingester::Impl {
 public:
  Impl(Store* store, IngestOptions options)
      : registry(store), pool(&families, std::move(options)) {}

  // Runs `tasks` and all that they wake, calling `tick` meanwhile.
  template <typename Tasks>
  absl::Status RunAll(const Tasks& tasks, absl::FunctionRef<absl::Status()> tick) {
    const auto finished = std::make_shared<std::promise<void>>();
    const std::future<void> done = finished->get_future();
    {
      const Waiters waiters = {
          std::shared_ptr<void>(finished.get(), [finished](void*) { finished->set_value(); })};
      for (const auto& task : tasks) pool.scheduler().Wake(task, waiters);
    }
    while (done.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
      RETURN_IF_ERROR(tick());
    }
    return absl::OkStatus();
  }

  // How long a read may take before it is said to hang.
  absl::Duration patience() const { return kReportStuckAfter * pool.options().stuck_after; }

  // Those whose files or watches have gone.
  std::vector<std::shared_ptr<Task>> LeavingTasks() const {
    std::vector<std::shared_ptr<Task>> tasks;
    for (const std::shared_ptr<FamilyTask>& task : pool.FamilyTasks()) {
      if (!task->is_watched()) tasks.push_back(task);
    }
    return tasks;
  }

  SourceRegistry registry;
  FamilyTable families{&registry};
  TaskPool pool;
  const std::shared_ptr<UpkeepTask> upkeep = std::make_shared<UpkeepTask>(&pool);
  std::atomic<bool> stopped = false;
  WatchList watches{&pool};
};

Ingester::Ingester(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Ingester::~Ingester() { Stop(); }

absl::StatusOr<std::unique_ptr<Ingester>> Ingester::Start(Store* store, IngestOptions options) {
  const IngestConfig config = options.config;
  std::unique_ptr<Ingester> ingester(
      new Ingester(std::make_unique<Impl>(store, std::move(options))));
  RETURN_IF_ERROR(ingester->Reconfigure(config));
  ingester->impl_->pool.scheduler().Wake(ingester->impl_->upkeep);
  return ingester;
}

absl::Status Ingester::Check(const IngestConfig& config) {
  return ParseIngestConfig(config).status();
}

absl::Status Ingester::Reconfigure(const IngestConfig& config) {
  ASSIGN_OR_RETURN(ParsedConfig parsed, ParseIngestConfig(config));
  impl_->upkeep->Configure(config.rules_path, std::move(parsed.rules_text),
                           std::move(parsed.settings));
  impl_->watches.Configure(std::move(parsed.watches));
  return absl::OkStatus();
}

absl::Status Ingester::Watch(const WatchSpec& spec) {
  if (spec.paths.empty()) return absl::InvalidArgumentError("name at least one path to watch");
  std::vector<WatchedPath> watches;
  RETURN_IF_ERROR(AddPaths(spec, /*from_config=*/false, watches));
  for (const WatchedPath& watch : watches) {
    RETURN_IF_ERROR(CheckWatch(watch, *impl_->pool.settings()));
  }
  RETURN_IF_ERROR(impl_->watches.Add(std::move(watches), spec.timezone));
  // A commit that fails is retried, and shows in status.
  if (!spec.once && !spec.arguments) impl_->registry.store().Commit().IgnoreError();
  return absl::OkStatus();
}

absl::Status Ingester::Unwatch(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string normal, NormalPath(path));
  RETURN_IF_ERROR(impl_->watches.Remove(normal));
  impl_->watches.EraseDroppedAndUnwatched();
  impl_->registry.store().Commit().IgnoreError();
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> Ingester::Forget(const std::string& run) {
  Store& store = impl_->registry.store();
  uint64_t sources = 0;
  const std::shared_ptr<const Snapshot> snapshot = store.snapshot();
  for (const auto& source : snapshot->sources) {
    const SourceInfo& info = source->info;
    if (info.run != run) continue;
    ++sources;
    const std::optional<FamilyKey> key = impl_->registry.FamilyOf(info.id);
    if (!key) {
      store.DropEvents(info.id);
      continue;
    }
    const auto family = impl_->families.Lock(*key, impl_->patience());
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
  impl_->watches.EraseDroppedAndUnwatched();
  if (const absl::Status status = store.Commit(); !status.ok()) {
    return absl::UnavailableError(absl::StrCat(
        "the run is hidden, but a restart may bring it back until the state directory can be "
        "written again: ",
        status.message()));
  }
  return sources;
}

absl::Status Ingester::Wait(const Cancellation& cancellation,
                            absl::FunctionRef<void(const IngestProgress&)> report) {
  TaskPool& pool = impl_->pool;
  const auto check = [&] {
    return impl_->stopped ? absl::UnavailableError("the daemon is stopping") : cancellation.Check();
  };
  ProgressTally tally;
  const auto tick = [&] {
    report(tally.Update(*impl_->registry.store().snapshot()));
    return check();
  };
  for (uint64_t seen = UINT64_MAX; std::exchange(seen, pool.pauses()) != pool.pauses();) {
    // A commit finds out whether the disk has room again, and what is damaged.
    impl_->registry.store().Commit().IgnoreError();
    RETURN_IF_ERROR(impl_->registry.store().writable());
    RETURN_IF_ERROR(impl_->RunAll(std::array{impl_->upkeep}, tick));
    RETURN_IF_ERROR(impl_->RunAll(impl_->watches.tasks(), tick));
    RETURN_IF_ERROR(impl_->RunAll(impl_->LeavingTasks(), tick));
    RETURN_IF_ERROR(check());
  }
  return impl_->registry.store().Commit().ok() ? absl::OkStatus()
                                               : impl_->registry.store().writable();
}

std::vector<WatchStatus> Ingester::watches() const {
  std::vector<WatchStatus> watches;
  for (const std::shared_ptr<WatchTask>& task : impl_->watches.tasks()) {
    watches.push_back(
        {ToValidUtf8(task->watch().path), task->watch().run, ToValidUtf8(task->problem())});
  }
  return watches;
}

std::vector<std::string> Ingester::problems() const {
  std::vector<std::string> problems;
  if (const std::string problem = impl_->upkeep->problem(); !problem.empty()) {
    problems.push_back(ToValidUtf8(problem));
  }
  const absl::Duration silence = impl_->patience();
  for (const std::string& path : impl_->pool.scheduler().Stuck(silence)) {
    problems.push_back(absl::StrCat("reading ", ToValidUtf8(path), " has hung for over ",
                                    absl::FormatDuration(silence), "; check its mount"));
  }
  return problems;
}

std::shared_ptr<const RuleSet> Ingester::rules() const {
  return std::make_shared<RuleSet>(impl_->pool.settings()->reader.rules());
}

uint64_t Ingester::lag_bytes() const {
  uint64_t lag = 0;
  const std::shared_ptr<const Snapshot> snapshot = impl_->registry.store().snapshot();
  for (const auto& source : snapshot->sources) {
    const SourceInfo& info = source->info;
    if (info.state == SourceState::kLoading) lag += info.bytes_total - info.bytes_read;
  }
  return lag;
}

bool Ingester::alive() const { return impl_->pool.scheduler().alive(); }

bool Ingester::Stop() {
  impl_->stopped = true;
  const bool stopped = impl_->pool.scheduler().Stop();
  impl_->pool.notifier().Stop();
  for (const std::shared_ptr<FamilyTask>& task : impl_->pool.FamilyTasks()) {
    if (const auto family = impl_->families.Lock(task->key())) (*family)->Unload();
  }
  impl_->registry.store().Commit().IgnoreError();
  return stopped;
}

}  // namespace tracectl
