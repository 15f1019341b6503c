#include "util/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "util/helper_pool.h"

namespace tracectl {
namespace {

std::atomic<int> worker_limit = 0;

// Slurm confines a job by affinity, which std::thread::hardware_concurrency() may ignore.
int UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max<int>(1, std::thread::hardware_concurrency());
}

}  // namespace

int WorkerCount() {
  static const int cores = UsableCores();
  const int limit = worker_limit;
  return limit > 0 ? std::min(limit, cores) : cores;
}

void LimitWorkers(int limit) { worker_limit = limit; }

void ParallelFor(size_t items, absl::FunctionRef<void(size_t, int)> work) {
  std::atomic<size_t> next = 0;
  const int workers = static_cast<int>(std::min<size_t>(WorkerCount(), items));
  HelperPool::OfThisThread()->Share(workers - 1, [&](int worker) {
    for (size_t item = next++; item < items; item = next++) work(item, worker);
  });
}

void Turnstile::Pass(size_t turn, absl::FunctionRef<void()> work) {
  const auto is_due = [&]() ABSL_SHARED_LOCKS_REQUIRED(mu_) { return next_ == turn; };
  const absl::MutexLock lock(&mu_);
  mu_.Await(absl::Condition(&is_due));
  work();
  ++next_;
}

}  // namespace tracectl
