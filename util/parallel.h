#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace tracectl {

// How many threads one parallel job may use: the cores that this process may run on, unless capped.
int WorkerCount();

// Caps WorkerCount(); 0 lifts the cap.
void LimitWorkers(int limit);

// Calls `work(item, worker)` for each item in [0, items), handing them out in order, and returns
// when all are done. `worker` is below WorkerCount() and is not shared by concurrent calls. The
// calling thread is worker 0.
void ParallelFor(size_t items, absl::FunctionRef<void(size_t item, int worker)> work);

}  // namespace tracectl
