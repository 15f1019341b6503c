#include "daemon/ingest/ingester.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "daemon/ingest/files/path_pattern.h"
#include "daemon/ingest/ingest_context.h"
#include "daemon/ingest/jobs/caretaker.h"
#include "daemon/ingest/jobs/file_job.h"
#include "daemon/ingest/jobs/watch_job.h"
#include "daemon/ingest/watch_spec.h"
#include "util/status_macros.h"
#include "util/utf8.h"

namespace tracectl {
namespace {

constexpr absl::string_view kWatchSettingPrefix = "watch ";
constexpr size_t kMaxWatches = 10'000;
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
  Impl(Store* store, IngestOptions options) : context(store, std::move(options)) {}

  // `diff` may be given one file twice, for two runs.
  static std::pair<std::string, std::string> KeyOf(const WatchedPath& watch) {
    return {watch.path, watch.arguments ? watch.run : ""};
  }

  void Add(WatchedPath watch) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu) {
    std::shared_ptr<WatchJob>& job = watches[KeyOf(watch)];
    if (job && job->watch() == watch && !watch.once) return;
    if (job) job->Retire();
    // Here rather than in the job, so that of two runs with one name the first listed keeps it.
    if (!watch.run.empty()) {
      context.registry().ReserveRunName(watch.run);
    } else if (FixedPrefix(watch.path) == watch.path) {
      context.registry().NameRun(watch.path, 1);
    }
    job = std::make_shared<WatchJob>(&context, std::move(watch));
    context.scheduler().Wake(job);
  }

  void AddStoredWatches() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu) {
    for (const auto& [key, value] : context.store().settings()) {
      absl::string_view path = key;
      stored::Watch record;
      if (!absl::ConsumePrefix(&path, kWatchSettingPrefix) || !record.ParseFromString(value))
        continue;
      WatchedPath watch{std::string(path), record.run(),
                        LoadZone(record.timezone()).value_or(std::nullopt)};
      if (!watches.contains(KeyOf(watch))) Add(std::move(watch));
    }
  }

  // A source whose events were dropped is remembered only so that its watch does not read it again.
  void EraseDroppedAndUnwatched() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu) {
    for (const SourceSummary& summary : context.store().Summaries()) {
      const auto source =
          summary.history.hidden ? context.registry().Resume(summary.id) : std::nullopt;
      if (source && !watches.contains({source->state.watch(), source->state.scope()})) {
        TryErase(context, summary.id);
      }
    }
  }

  // Runs `jobs` and all that they wake, calling `tick` meanwhile.
  absl::Status RunAll(const std::vector<std::shared_ptr<Job>>& jobs,
                      absl::FunctionRef<absl::Status()> tick) {
    const auto done = std::make_shared<absl::Notification>();
    {
      const Tickets tickets = {
          std::shared_ptr<void>(done.get(), [done](void*) { done->Notify(); })};
      for (const std::shared_ptr<Job>& job : jobs) context.scheduler().Wake(job, tickets);
    }
    while (!done->WaitForNotificationWithTimeout(absl::Milliseconds(100))) RETURN_IF_ERROR(tick());
    return absl::OkStatus();
  }

  std::vector<std::shared_ptr<Job>> WatchJobs() const {
    const absl::MutexLock lock(&mu);
    std::vector<std::shared_ptr<Job>> jobs;
    jobs.reserve(watches.size());
    for (const auto& [key, job] : watches) jobs.push_back(job);
    return jobs;
  }

  // Those whose files or watches have gone.
  std::vector<std::shared_ptr<Job>> LeavingJobs() const {
    std::vector<std::shared_ptr<Job>> jobs;
    for (const std::shared_ptr<FileJob>& job : context.Jobs()) {
      if (!job->has_offer()) jobs.push_back(job);
    }
    return jobs;
  }

  IngestContext context;
  const std::shared_ptr<Caretaker> caretaker = std::make_shared<Caretaker>(&context);
  std::atomic<bool> stopped = false;

  mutable absl::Mutex mu;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<WatchJob>> watches
      ABSL_GUARDED_BY(mu);
};

Ingester::Ingester(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Ingester::~Ingester() { Stop(); }

absl::StatusOr<std::unique_ptr<Ingester>> Ingester::Start(Store* store, IngestOptions options) {
  const IngestConfig config = options.config;
  std::unique_ptr<Ingester> ingester(
      new Ingester(std::make_unique<Impl>(store, std::move(options))));
  RETURN_IF_ERROR(ingester->Reconfigure(config));
  ingester->impl_->context.scheduler().Wake(ingester->impl_->caretaker);
  return ingester;
}

absl::Status Ingester::Check(const IngestConfig& config) {
  return ParseIngestConfig(config).status();
}

absl::Status Ingester::Reconfigure(const IngestConfig& config) {
  ASSIGN_OR_RETURN(ParsedConfig parsed, ParseIngestConfig(config));
  impl_->caretaker->Configure(config.rules_path, std::move(parsed.rules_text),
                              std::move(parsed.settings));
  std::vector<WatchedPath>& watches = parsed.watches;

  const absl::MutexLock lock(&impl_->mu);
  std::erase_if(impl_->watches, [&](const auto& entry) {
    const WatchedPath& watch = entry.second->watch();
    const bool dropped = watch.from_config && std::ranges::count(watches, watch) == 0;
    if (dropped) entry.second->Retire();
    return dropped;
  });
  for (WatchedPath& watch : watches) impl_->Add(std::move(watch));
  impl_->AddStoredWatches();
  return absl::OkStatus();
}

absl::Status Ingester::Watch(const WatchSpec& spec) {
  if (spec.paths.empty()) return absl::InvalidArgumentError("name at least one path to watch");
  std::vector<WatchedPath> watches;
  RETURN_IF_ERROR(AddPaths(spec, /*from_config=*/false, watches));
  for (const WatchedPath& watch : watches) {
    RETURN_IF_ERROR(CheckWatch(watch, *impl_->context.settings()));
  }
  const bool lasting = !spec.once && !spec.arguments;
  {
    const absl::MutexLock lock(&impl_->mu);
    if (impl_->watches.size() + watches.size() > kMaxWatches) {
      return absl::ResourceExhaustedError(
          absl::StrCat("a daemon takes at most ", kMaxWatches,
                       " paths; name their directory or a glob instead"));
    }
    for (WatchedPath& watch : watches) {
      stored::Watch record;
      record.set_run(watch.run);
      record.set_timezone(spec.timezone);
      if (lasting) {
        impl_->context.store().SetSetting(absl::StrCat(kWatchSettingPrefix, watch.path),
                                          record.SerializeAsString());
      }
      impl_->Add(std::move(watch));
    }
  }
  if (lasting)
    impl_->context.store().Commit().IgnoreError();  // It is retried, and shows in status.
  return absl::OkStatus();
}

absl::Status Ingester::Unwatch(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string normal, NormalPath(path));
  const absl::MutexLock lock(&impl_->mu);
  const auto watch = impl_->watches.lower_bound({normal, ""});
  if (watch == impl_->watches.end() || watch->first.first != normal) {
    return absl::NotFoundError(
        absl::StrCat(normal, " is not watched; `tracectl status` lists the paths that are"));
  }
  if (watch->second->watch().from_config) {
    return absl::FailedPreconditionError(absl::StrCat(
        normal, " is watched by the daemon's config or flags; remove it there, and reload"));
  }
  watch->second->Retire();
  impl_->watches.erase(watch);
  impl_->context.store().SetSetting(absl::StrCat(kWatchSettingPrefix, normal), std::nullopt);
  impl_->EraseDroppedAndUnwatched();
  impl_->context.store().Commit().IgnoreError();
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> Ingester::Forget(const std::string& run) {
  IngestContext& context = impl_->context;
  uint64_t sources = 0;
  const std::shared_ptr<const Snapshot> snapshot = context.store().snapshot();
  for (const auto& source : snapshot->sources) {
    if (source->info.run != run) continue;
    // With its last lines checkpointed, no crash can bring them back.
    const std::optional<FamilyKey> family = context.registry().FamilyOf(source->info.id);
    const auto loan = family ? FileJob::Borrow(context.JobFor(*family)) : std::nullopt;
    context.store().DropEvents(source->info.id);
    ++sources;
  }
  if (sources == 0) {
    return absl::NotFoundError(
        absl::StrCat("no run is named \"", run, "\"; `tracectl runs` lists them"));
  }
  const absl::MutexLock lock(&impl_->mu);
  impl_->EraseDroppedAndUnwatched();
  context.store().Commit().IgnoreError();
  return sources;
}

absl::Status Ingester::Wait(const Cancellation& cancellation,
                            absl::FunctionRef<void(const IngestProgress&)> report) {
  IngestContext& context = impl_->context;
  const auto check = [&] {
    return impl_->stopped ? absl::UnavailableError("the daemon is stopping") : cancellation.Check();
  };
  ProgressTally tally;
  const auto tick = [&] {
    report(tally.Update(*context.store().snapshot()));
    return check();
  };
  for (uint64_t pauses = UINT64_MAX; std::exchange(pauses, context.pauses()) != context.pauses();) {
    // A commit finds out whether the disk has room again, and what is damaged.
    context.store().Commit().IgnoreError();
    RETURN_IF_ERROR(context.store().writable());
    RETURN_IF_ERROR(impl_->RunAll({impl_->caretaker}, tick));
    RETURN_IF_ERROR(impl_->RunAll(impl_->WatchJobs(), tick));
    RETURN_IF_ERROR(impl_->RunAll(impl_->LeavingJobs(), tick));
    RETURN_IF_ERROR(check());
  }
  return context.store().Commit().ok() ? absl::OkStatus() : context.store().writable();
}

std::vector<WatchStatus> Ingester::watches() const {
  const absl::MutexLock lock(&impl_->mu);
  std::vector<WatchStatus> watches;
  watches.reserve(impl_->watches.size());
  for (const auto& [key, job] : impl_->watches) {
    watches.push_back({ToValidUtf8(key.first), job->watch().run, ToValidUtf8(job->problem())});
  }
  return watches;
}

std::vector<std::string> Ingester::problems() const {
  std::vector<std::string> problems;
  if (const std::string problem = impl_->caretaker->problem(); !problem.empty()) {
    problems.push_back(ToValidUtf8(problem));
  }
  const absl::Duration silence = kReportStuckAfter * impl_->context.options().stuck_after;
  for (const std::string& path : impl_->context.scheduler().Stuck(silence)) {
    problems.push_back(absl::StrCat("reading ", ToValidUtf8(path), " has hung for over ",
                                    absl::FormatDuration(silence), "; check its mount"));
  }
  return problems;
}

std::shared_ptr<const RuleSet> Ingester::rules() const {
  return std::make_shared<RuleSet>(impl_->context.settings()->rules());
}

uint64_t Ingester::lag_bytes() const {
  uint64_t lag = 0;
  const std::shared_ptr<const Snapshot> snapshot = impl_->context.store().snapshot();
  for (const auto& source : snapshot->sources) {
    const SourceInfo& info = source->info;
    if (info.state == SourceState::kLoading) lag += info.bytes_total - info.bytes_read;
  }
  return lag;
}

bool Ingester::alive() const { return impl_->context.scheduler().alive(); }

bool Ingester::Stop() {
  impl_->stopped = true;
  const bool stopped = impl_->context.scheduler().Stop();
  impl_->context.notifier().Stop();
  for (const std::shared_ptr<FileJob>& job : impl_->context.Jobs()) FileJob::Borrow(job);
  impl_->context.store().Commit().IgnoreError();
  return stopped;
}

}  // namespace tracectl
