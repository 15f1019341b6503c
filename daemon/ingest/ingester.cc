#include "daemon/ingest/ingester.h"

#include <array>
#include <atomic>
#include <chrono>
#include <future>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "daemon/ingest/ingest_context.h"
#include "daemon/ingest/jobs/caretaker.h"
#include "daemon/ingest/jobs/file_job.h"
#include "daemon/ingest/jobs/watch_job.h"
#include "daemon/ingest/watch_list.h"
#include "daemon/ingest/watch_spec.h"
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
  Impl(Store* store, IngestOptions options) : context(store, std::move(options)) {}

  // Runs `jobs` and all that they wake, calling `tick` meanwhile.
  template <typename Jobs>
  absl::Status RunAll(const Jobs& jobs, absl::FunctionRef<absl::Status()> tick) {
    const auto finished = std::make_shared<std::promise<void>>();
    const std::future<void> done = finished->get_future();
    {
      const Tickets tickets = {
          std::shared_ptr<void>(finished.get(), [finished](void*) { finished->set_value(); })};
      for (const auto& job : jobs) context.scheduler().Wake(job, tickets);
    }
    while (done.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
      RETURN_IF_ERROR(tick());
    }
    return absl::OkStatus();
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
  WatchList watches{&context};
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
  impl_->watches.Configure(std::move(parsed.watches));
  return absl::OkStatus();
}

absl::Status Ingester::Watch(const WatchSpec& spec) {
  if (spec.paths.empty()) return absl::InvalidArgumentError("name at least one path to watch");
  std::vector<WatchedPath> watches;
  RETURN_IF_ERROR(AddPaths(spec, /*from_config=*/false, watches));
  for (const WatchedPath& watch : watches) {
    RETURN_IF_ERROR(CheckWatch(watch, *impl_->context.settings()));
  }
  RETURN_IF_ERROR(impl_->watches.Add(std::move(watches), spec.timezone));
  // A commit that fails is retried, and shows in status.
  if (!spec.once && !spec.arguments) impl_->context.store().Commit().IgnoreError();
  return absl::OkStatus();
}

absl::Status Ingester::Unwatch(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string normal, NormalPath(path));
  RETURN_IF_ERROR(impl_->watches.Remove(normal));
  impl_->watches.EraseDroppedAndUnwatched();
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
  impl_->watches.EraseDroppedAndUnwatched();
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
  for (uint64_t seen = UINT64_MAX; std::exchange(seen, context.setbacks()) != context.setbacks();) {
    // A commit finds out whether the disk has room again, and what is damaged.
    context.store().Commit().IgnoreError();
    RETURN_IF_ERROR(context.store().writable());
    RETURN_IF_ERROR(impl_->RunAll(std::array{impl_->caretaker}, tick));
    RETURN_IF_ERROR(impl_->RunAll(impl_->watches.jobs(), tick));
    RETURN_IF_ERROR(impl_->RunAll(impl_->LeavingJobs(), tick));
    RETURN_IF_ERROR(check());
  }
  return context.store().Commit().ok() ? absl::OkStatus() : context.store().writable();
}

std::vector<WatchStatus> Ingester::watches() const {
  std::vector<WatchStatus> watches;
  for (const std::shared_ptr<WatchJob>& job : impl_->watches.jobs()) {
    watches.push_back(
        {ToValidUtf8(job->watch().path), job->watch().run, ToValidUtf8(job->problem())});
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
