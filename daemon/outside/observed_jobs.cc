#include "daemon/outside/observed_jobs.h"

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "daemon/outside/job_search.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr absl::Duration kSearchEvery = absl::Seconds(10);

}  // namespace

ObservedJobs::ObservedJobs(Store* store, const Ingester* ingester, std::string host)
    : store_(*store),
      ingester_(*ingester),
      host_(std::move(host)),
      logs_(store, ingester, &guard_) {}

ObservedJobs::~ObservedJobs() {
  for (auto& [pid, process] : processes_) process.source().Close();
}

void ObservedJobs::Search(bool is_asked) {
  if (!is_asked && SteadyNow() - searched_at_ < kSearchEvery) return;
  const uint64_t version = store_.snapshot()->version;
  if (std::exchange(searched_version_, version) == version && !is_asked) return;
  logs_.Refresh();
  // A daemon that has just started should not wait long to look behind its first logs.
  if (!logs_.empty()) searched_at_ = SteadyNow();

  const FoundJobs found = SearchForJobs(logs_, guard_);
  DropUnwatched(found.launchers);
  const size_t known = processes_.size();
  has_too_many_ = false;
  for (const FoundProcess& rank : found.ranks) {
    const pid_t pid = rank.stat.pid;
    if (const auto process = processes_.find(pid); process != processes_.end()) {
      if (process->second.stat().start_ticks == rank.stat.start_ticks) process->second.Update(rank);
    } else if (processes_.size() == kMaxProcesses) {
      has_too_many_ = true;
    } else if (store_.writable().ok()) {
      ObservedProcess& added =
          processes_.try_emplace(pid, &store_, &guard_, rank, host_).first->second;
      if (!added.AddVitals()) processes_.erase(pid);
    }
  }
  if (processes_.size() > known) ProcessSource::Tidy(store_, /*keep_live=*/true);
}

void ObservedJobs::DropUnwatched(const std::set<pid_t>& launchers) {
  if (processes_.empty()) return;
  const auto runs = logs_.runs();
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    auto& [pid, process] = *entry;
    if (launchers.contains(pid)) {
      process.source().Erase();  // Until it had children, it looked like a rank.
    } else if (!runs.contains(process.run())) {
      process.source().Close();
    } else {
      ++entry;
      continue;
    }
    entry = processes_.erase(entry);
  }
}

void ObservedJobs::Note(const StackQuestion& question) {
  for (const auto& [pid, process] : processes_) {
    if (question.is_about(process.run())) schedules_[process.run()].NoteQuestion(SteadyNow());
  }
}

void ObservedJobs::NoteLogs() {
  std::map<std::string, uint64_t> bytes;
  for (const auto& [pid, process] : processes_) bytes[process.run()] = 0;
  std::erase_if(schedules_, [&](const auto& entry) { return !bytes.contains(entry.first); });
  if (bytes.empty()) return;
  const std::shared_ptr<const Snapshot> snapshot = store_.snapshot();
  for (const auto& source : snapshot->sources) {
    const auto run = bytes.find(source->info.run);
    if (run != bytes.end() && IsJobOutput(source->info)) run->second += source->info.bytes_read;
  }
  for (const auto& [run, size] : bytes) schedules_[run].NoteLogs(SteadyNow(), size);
}

bool ObservedJobs::Record(const Cancellation& cancellation) {
  py_spy_.Reap();
  NoteLogs();
  if (processes_.empty() || !store_.writable().ok()) return false;

  std::vector<pid_t> pids;
  for (auto& [pid, process] : processes_) {
    if (process.WantsStacks(schedules_[process.run()].IsDue(SteadyNow()))) pids.push_back(pid);
  }
  const int64_t begin_ns = absl::GetCurrentTimeNanos();
  const std::vector<absl::StatusOr<StackSamples>> samples = py_spy_.Record(pids, cancellation);
  const TimeRange when = {begin_ns, absl::GetCurrentTimeNanos()};
  if (cancellation.requested()) return false;
  bool took_stacks = false;
  for (size_t i = 0; i < pids.size(); ++i) {
    processes_.at(pids[i]).AddStacks(samples[i], when, ingester_.role_names());
    took_stacks |= samples[i].ok();
  }

  for (auto entry = processes_.begin(); entry != processes_.end();) {
    entry = entry->second.AddVitals() ? std::next(entry) : processes_.erase(entry);
  }
  return took_stacks;
}

StackCoverage ObservedJobs::CoverageOf(const StackQuestion& question) const {
  StackCoverage coverage;
  if (!store_.writable().ok()) return coverage;
  for (const auto& [pid, process] : processes_) {
    if (!question.is_about(process.run())) continue;
    ++coverage.processes;
    coverage.is_complete &= process.Covers(question.span);
    if (!process.obstacle().empty()) coverage.obstacles.insert(process.obstacle());
  }
  return coverage;
}

std::vector<std::string> ObservedJobs::Problems() {
  std::vector<std::string> problems;
  for (const std::string& path : guard_.Hanging()) {
    problems.push_back(absl::StrCat("reading ", ToValidUtf8(path),
                                    " hangs; a job or its mount is stuck in the kernel"));
  }
  if (has_too_many_) {
    problems.push_back(absl::StrCat("only ", kMaxProcesses,
                                    " processes are sampled from outside; watch fewer jobs, or "
                                    "start them with `tracectl run`"));
  }
  return problems;
}

}  // namespace tracectl
