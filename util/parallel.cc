#include "util/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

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
  const auto drain = [&](int worker) {
    for (size_t item = next++; item < items; item = next++) work(item, worker);
  };
  const int workers = static_cast<int>(std::min<size_t>(WorkerCount(), items));
  std::vector<std::jthread> helpers;
  for (int worker = 1; worker < workers; ++worker) helpers.emplace_back(drain, worker);
  drain(0);
}

}  // namespace tracectl
