#include "daemon/ingest/schedule/scheduler.h"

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
  // A task may wake another as it dies, so they go while the rest of this object is whole.
  timers_.clear();
  queues_.clear();
}

void Scheduler::Wake(const std::shared_ptr<Task>& task, const Waiters& waiters) {
  const absl::MutexLock lock(&mu_);
  if (stopping_) return;
  for (const auto& waiter : waiters) {
    if (std::ranges::count(task->waiters_, waiter) == 0) task->waiters_.push_back(waiter);
  }
  if (task->busy_) {
    task->woken_ = true;
  } else if (!waiters.empty()) {
    Enqueue(task, Workload::kScan);
  } else if (SteadyNow() < task->rests_until_) {
    SetTimer(task, task->rests_until_);
  } else {
    Enqueue(task, task->workload_);
  }
}

void Scheduler::Enqueue(const std::shared_ptr<Task>& task, Workload workload) {
  task->busy_ = true;
  queues_[{workload, task->device_}].waiting.push_back(task);
  SetTimer(task, kNever);
  FindThread(IsHeavy(workload));
}

void Scheduler::SetTimer(const std::shared_ptr<Task>& task, SteadyTime due) {
  if (due == task->due_) return;
  timers_.erase({task->due_, task.get()});
  task->due_ = due;
  if (due == kNever) return;
  const auto timer = timers_.emplace(std::pair(due, task.get()), task).first;
  if (timer == timers_.begin()) keeper_wanted_.Signal();
}

std::pair<Scheduler::Queue*, Workload> Scheduler::Ready(bool heavy) {
  for (auto& [key, queue] : queues_) {
    if (IsHeavy(key.first) != heavy || queue.waiting.empty()) continue;
    const size_t stuck = std::ranges::count_if(queue.running, [&](const Task* task) {
      return Since(task->heard_ns_) > options_.stuck_after;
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
      const std::shared_ptr<Task> task = timers_.begin()->second;
      Enqueue(task, task->workload_);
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
  std::shared_ptr<Task> task = std::move(queue.waiting.front());
  queue.waiting.pop_front();
  queue.running.push_back(task.get());
  task->woken_ = false;
  task->heard_ns_ = absl::ToInt64Nanoseconds(SteadyNow());
  TaskRun run{.workload = workload,
              .waiters = std::exchange(task->waiters_, {}),
              .cancellation = Cancellation([this, task = task.get(), workload] {
                if (IsHeavy(workload)) GiveWayToUrgentWork();
                task->heard_ns_ = absl::ToInt64Nanoseconds(SteadyNow());
                return stopping_.load();
              })};
  --pools_[IsHeavy(workload)].idle;
  FindThread(IsHeavy(workload));

  mu_.Unlock();
  task->Run(run);
  mu_.Lock();

  std::erase(queue.running, task.get());
  ++pools_[IsHeavy(workload)].idle;
  Reschedule(task, run);
  mu_.Unlock();  // The last reference to a task or a waiter may do anything.
  task = nullptr;
  run.waiters.clear();
  mu_.Lock();
}

void Scheduler::Reschedule(const std::shared_ptr<Task>& task, const TaskRun& run) {
  task->busy_ = false;
  if (run.again) {
    task->waiters_.insert(task->waiters_.end(), run.waiters.begin(), run.waiters.end());
    return Enqueue(task, *run.again);
  }
  const SteadyTime now = SteadyNow();
  task->workload_ = run.next_workload;
  task->rests_until_ = now + run.rest;
  if (!task->waiters_.empty()) return Enqueue(task, Workload::kScan);
  SetTimer(task, now + (task->woken_ ? run.rest : std::max(run.rest, run.poll)));
}

std::vector<std::string> Scheduler::Stuck(absl::Duration silence) const {
  const absl::MutexLock lock(&mu_);
  std::vector<std::string> paths;
  for (const auto& [key, queue] : queues_) {
    for (const Task* task : queue.running) {
      if (Since(task->heard_ns_) >= silence) paths.push_back(task->path());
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
