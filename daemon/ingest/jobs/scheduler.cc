#include "daemon/ingest/jobs/scheduler.h"

#include <algorithm>

#include "util/parallel.h"
#include "util/system/priority.h"

namespace tracectl {
namespace {

// Past this many, a device is taken to hang as a whole, and gets no more threads.
constexpr size_t kMaxStuckPerQueue = 8;

size_t Width(Workload workload) {
  // A large trace uses every core by itself, except while it inflates or merges.
  if (workload == Workload::kLargeTrace) return std::clamp(WorkerCount() / 4, 1, 4);
  return IsHeavy(workload) ? std::min(WorkerCount(), 8) : 2;
}

absl::Duration Since(int64_t time_ns) { return SteadyNow() - absl::Nanoseconds(time_ns); }

}  // namespace

Scheduler::Scheduler(Options options) : options_(options), keeper_([this] { Keep(); }) {}

Scheduler::~Scheduler() {
  Stop();
  keeper_.join();
  for (std::thread& worker : workers_) worker.join();
  // A job may wake another as it dies, so they go while the rest of this object is whole.
  timers_.clear();
  queues_.clear();
}

void Scheduler::Wake(const std::shared_ptr<Job>& job, const Tickets& tickets) {
  const absl::MutexLock lock(&mu_);
  if (stopping_) return;
  for (const auto& ticket : tickets) {
    if (std::ranges::count(job->tickets_, ticket) == 0) job->tickets_.push_back(ticket);
  }
  if (job->busy_) {
    job->woken_ = true;
  } else if (!tickets.empty()) {
    Enqueue(job, Workload::kScan);
  } else if (SteadyNow() < job->rests_until_) {
    SetTimer(job, job->rests_until_);
  } else {
    Enqueue(job, job->workload_);
  }
}

void Scheduler::Enqueue(const std::shared_ptr<Job>& job, Workload workload) {
  job->busy_ = true;
  queues_[{workload, job->device_}].waiting.push_back(job);
  SetTimer(job, kNever);
  FindThread(IsHeavy(workload));
}

void Scheduler::SetTimer(const std::shared_ptr<Job>& job, SteadyTime due) {
  if (due == job->due_) return;
  timers_.erase({job->due_, job.get()});
  job->due_ = due;
  if (due == kNever) return;
  const auto timer = timers_.emplace(std::pair(due, job.get()), job).first;
  if (timer == timers_.begin()) keeper_wanted_.Signal();
}

std::pair<Scheduler::Queue*, Workload> Scheduler::Ready(bool heavy) {
  for (auto& [key, queue] : queues_) {
    if (IsHeavy(key.first) != heavy || queue.waiting.empty()) continue;
    const size_t stuck = std::ranges::count_if(queue.running, [&](const Job* job) {
      return Since(job->heard_ns_) > options_.stuck_after;
    });
    if (queue.running.size() < Width(key.first) + std::min(stuck, kMaxStuckPerQueue)) {
      return {&queue, key.first};
    }
  }
  return {};
}

void Scheduler::FindThread(bool heavy) {
  if (Ready(heavy).first == nullptr) return;
  (pools_[heavy].idle > 0 ? pools_[heavy].wanted : keeper_wanted_).Signal();
}

// Serves the timers and starts the threads, and touches no file.
void Scheduler::Keep() {
  const absl::MutexLock lock(&mu_);
  while (!stopping_) {
    const SteadyTime now = SteadyNow();
    kept_ns_ = absl::ToInt64Nanoseconds(now);
    while (!timers_.empty() && timers_.begin()->first.first <= now) {
      const std::shared_ptr<Job> job = timers_.begin()->second;
      Enqueue(job, job->workload_);
    }
    for (const bool heavy : {false, true}) {
      if (pools_[heavy].idle > 0) {
        FindThread(heavy);
      } else if (Ready(heavy).first != nullptr) {
        ++pools_[heavy].idle;
        workers_.emplace_back([this, heavy] { Work(heavy); });
      }
    }
    SteadyTime until = now + options_.stuck_after / 2;
    if (!timers_.empty()) until = std::min(until, timers_.begin()->first.first);
    keeper_wanted_.WaitUntil(&mu_, until);
  }
}

void Scheduler::Work(bool heavy) {
  if (heavy && options_.yield_heavy_work) BecomeBackgroundThread();
  const absl::MutexLock lock(&mu_);
  while (!stopping_) {
    const auto [queue, workload] = Ready(heavy);
    if (queue == nullptr) {
      pools_[heavy].wanted.WaitUntil(&mu_, kNever);
    } else {
      RunFirst(*queue, workload);
    }
  }
}

void Scheduler::RunFirst(Queue& queue, Workload workload) {
  std::shared_ptr<Job> job = std::move(queue.waiting.front());
  queue.waiting.pop_front();
  queue.running.push_back(job.get());
  job->woken_ = false;
  job->heard_ns_ = absl::ToInt64Nanoseconds(SteadyNow());
  Turn turn{.workload = workload,
            .tickets = std::exchange(job->tickets_, {}),
            .cancellation = Cancellation([this, job = job.get(), workload] {
              if (IsHeavy(workload)) GiveWayToUrgentWork();
              job->heard_ns_ = absl::ToInt64Nanoseconds(SteadyNow());
              return stopping_.load();
            })};
  --pools_[IsHeavy(workload)].idle;
  FindThread(IsHeavy(workload));

  mu_.Unlock();
  const Next next = job->Run(turn);
  mu_.Lock();

  std::erase(queue.running, job.get());
  ++pools_[IsHeavy(workload)].idle;
  Reschedule(job, next, turn.tickets);
  mu_.Unlock();  // The last reference to a job or a ticket may do anything.
  job = nullptr;
  turn.tickets.clear();
  mu_.Lock();
}

void Scheduler::Reschedule(const std::shared_ptr<Job>& job, const Next& next,
                           const Tickets& tickets) {
  job->busy_ = false;
  if (next.again) {
    job->tickets_.insert(job->tickets_.end(), tickets.begin(), tickets.end());
    return Enqueue(job, *next.again);
  }
  const SteadyTime now = SteadyNow();
  job->workload_ = next.workload;
  job->rests_until_ = now + next.rest;
  if (!job->tickets_.empty()) return Enqueue(job, Workload::kScan);
  SetTimer(job, now + (job->woken_ ? next.rest : std::max(next.rest, next.poll)));
}

std::vector<std::string> Scheduler::Stuck(absl::Duration silence) const {
  const absl::MutexLock lock(&mu_);
  std::vector<std::string> paths;
  for (const auto& [key, queue] : queues_) {
    for (const Job* job : queue.running) {
      if (Since(job->heard_ns_) >= silence) paths.push_back(job->path());
    }
  }
  return paths;
}

bool Scheduler::alive() const { return Since(kept_ns_) < 5 * options_.stuck_after; }

bool Scheduler::Stop() {
  const absl::MutexLock lock(&mu_);
  stopping_ = true;
  keeper_wanted_.Signal();
  for (Pool& pool : pools_) pool.wanted.SignalAll();
  const auto quiet = [this]() ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    for (const auto& [key, queue] : queues_) {
      if (!queue.running.empty()) return false;
    }
    return true;
  };
  return mu_.AwaitWithTimeout(absl::Condition(&quiet), options_.stuck_after);
}

}  // namespace tracectl
