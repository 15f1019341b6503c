#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "util/cancellation.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Each kind of work has threads of its own on each device, so none waits behind another.
enum class Workload : uint8_t { kLiveLog, kScan, kBulkLog, kSmallTrace, kLargeTrace };

inline bool IsHeavy(Workload workload) { return workload >= Workload::kBulkLog; }

// Held by every task that someone waits for, and handed on to the tasks that it wakes. The wait is
// over when the last copy is gone.
using Waiters = std::vector<std::shared_ptr<const void>>;

// One run of a task.
struct TaskRun {
  const Workload workload;
  Waiters waiters;
  // Requested when the scheduler stops. Asking also shows that the task is not stuck.
  const Cancellation cancellation;

  // What the task wants afterwards. If set: to run again straight away, as this workload and with
  // the same waiters.
  std::optional<Workload> again;
  // Otherwise: to run as `next_workload` when woken, or after `poll` at the latest. Only a wake
  // with waiters cuts `rest` short.
  Workload next_workload = Workload::kScan;
  absl::Duration poll = absl::InfiniteDuration();
  absl::Duration rest;

  bool awaited() const { return !waiters.empty(); }
  void PollWithin(absl::Duration delay) { poll = std::min(poll, delay); }
  // Returns true if this run may do `work`. If not, asks for one that may.
  bool MayDo(Workload work) {
    if (workload < work) again = std::max(again.value_or(work), work);
    return workload >= work;
  }
};

// Work on one file or directory, which never runs on two threads at once.
class Task : public std::enable_shared_from_this<Task> {
 public:
  Task(std::string path, uint64_t device) : path_(std::move(path)), device_(device) {}
  virtual ~Task() = default;

  virtual void Run(TaskRun& run) = 0;

  const std::string& path() const { return path_; }

 private:
  friend class Scheduler;

  const std::string path_;
  const uint64_t device_;
  std::atomic<int64_t> heard_ns_ = 0;

  // Guarded by the scheduler's lock.
  bool busy_ = false;   // Queued or running.
  bool woken_ = false;  // Since its run began.
  Waiters waiters_;
  Workload workload_ = Workload::kScan;
  SteadyTime rests_until_ = kLongAgo;
  SteadyTime due_ = kNever;
};

// Runs tasks on a few threads for each device and workload. A task that hangs in a system call
// stops counting against that number, so it holds up its own file and nothing else. Thread-safe.
class Scheduler {
 public:
  struct Options {
    // Whether heavy work gives way to other processes.
    bool yield_heavy_work = false;
    absl::Duration stuck_after = absl::Seconds(2);
  };

  explicit Scheduler(Options options);
  // Stops, and waits for every task to return.
  ~Scheduler();

  // Has `task` run soon; if it is running, once more. Keeps it alive for as long as a run is due.
  void Wake(const std::shared_ptr<Task>& task, const Waiters& waiters = {});

  // The paths of the running tasks that have shown no sign of life for `silence`.
  std::vector<std::string> Stuck(absl::Duration silence) const;
  // Whether timers are being served.
  bool alive() const;

  // Starts no more tasks, and waits for the running ones. Returns false if any is stuck.
  bool Stop();

 private:
  struct Queue {
    std::deque<std::shared_ptr<Task>> waiting;
    std::vector<const Task*> running;
  };
  // Heavy and light work use different threads, because a thread cannot take back its priority.
  struct Pool {
    SteadyCondVar wanted;
    int idle = 0;
  };

  void Enqueue(const std::shared_ptr<Task>& task, Workload workload)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void SetTimer(const std::shared_ptr<Task>& task, SteadyTime due)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  // A queue of the pool whose first task may start now, with its workload; or null.
  std::pair<Queue*, Workload> Ready(bool heavy) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void FindThread(bool heavy) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void Keep();
  void Work(bool heavy);
  void RunFirst(Queue& queue, Workload workload) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void Reschedule(const std::shared_ptr<Task>& task, const TaskRun& run)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  const Options options_;
  std::atomic<bool> stopping_ = false;
  std::atomic<int64_t> kept_ns_ = absl::ToInt64Nanoseconds(SteadyNow());

  mutable absl::Mutex mu_;
  std::map<std::pair<Workload, uint64_t>, Queue> queues_ ABSL_GUARDED_BY(mu_);
  std::map<std::pair<SteadyTime, const Task*>, std::shared_ptr<Task>> timers_ ABSL_GUARDED_BY(mu_);
  std::array<Pool, 2> pools_ ABSL_GUARDED_BY(mu_);
  SteadyCondVar keeper_wanted_;
  std::vector<std::thread> workers_;  // Only `keeper_` adds to them.
  std::thread keeper_;
};

}  // namespace tracectl
