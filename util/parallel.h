#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"

namespace tracectl {

// How many threads one parallel job may use: the cores that this process may run on, unless capped.
int WorkerCount();

// Caps WorkerCount(); 0 lifts the cap.
void LimitWorkers(int limit);

// Calls `work(item, worker)` for each item in [0, items), handing them out in order, and returns
// when all are done. `worker` is below WorkerCount() and is not shared by concurrent calls. The
// calling thread is worker 0.
void ParallelFor(size_t items, absl::FunctionRef<void(size_t item, int worker)> work);

// Lets threads through one at a time, in the order of their turns, which count from 0.
class Turnstile {
 public:
  void Pass(size_t turn, absl::FunctionRef<void()> work);

 private:
  absl::Mutex mu_;
  size_t next_ ABSL_GUARDED_BY(mu_) = 0;
};

}  // namespace tracectl
