#pragma once

#include <cstddef>
#include <initializer_list>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Work on all cores. The calling thread always takes part, and borrows what helper threads are
// free, so calls may nest and may come from any number of threads. The process has a bounded number
// of helpers, which start when they are wanted and end after a few idle seconds.
//
// This is not oneTBB, whose one set of threads cannot serve two priorities: see docs/traces.md.

namespace tracectl {

// How many threads one parallel job may use: the cores that this process may run on, unless capped.
int WorkerCount();

// Caps WorkerCount(); 0 lifts the cap.
void LimitWorkers(int limit);

// From now on the calling thread's helpers come from a set of their own, and share its priority.
void UseBackgroundHelpers();

// Calls `work(item, worker)` for each item in [0, items), handing them out in order, and returns
// when all are done. `worker` is below WorkerCount() and is not shared by concurrent calls. The
// calling thread is worker 0, and is the one on which any std::bad_alloc is thrown.
void ParallelFor(size_t items, absl::FunctionRef<void(size_t item, int worker)> work);

// What the first step of a pipeline has put into a slot.
struct PipelineItem {
  size_t bytes = 0;  // The memory that it takes.
  bool last = false;
};

struct PipelineStage {
  enum Order {
    kAnyOrder,  // For many items at once.
    kInOrder,   // For one item at a time, in the order that they were read.
  };

  Order order;
  absl::FunctionRef<absl::Status(size_t slot)> run;
};

// A pipeline reads no further while this many items, or this many bytes, are under way.
inline constexpr size_t kPipelineSlots = 32;
inline constexpr size_t kPipelineBytes = 48 << 20;

// Calls `read` for one item after another, and takes each through `stages`. The caller keeps the
// items, by their slot, which is below kPipelineSlots. The slot that was freed last is used next,
// so few are ever filled. Returns the first error, after which no further step begins.
absl::Status RunPipeline(absl::FunctionRef<absl::StatusOr<PipelineItem>(size_t slot)> read,
                         std::initializer_list<PipelineStage> stages);

}  // namespace tracectl
