#pragma once

#include <deque>

#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"

namespace tracectl {

// Threads that lend a hand with others' work. They start when wanted, take the priority of the
// thread that wanted them, and end after a few idle seconds. Keeping them spares each job their
// start, and keeps their per-thread buffers warm. Thread-safe, and never destroyed.
class HelperPool {
 public:
  ~HelperPool() = delete;

  // Calls `work(0)`, and meanwhile `work(1)` to `work(helpers)` on threads of the pool. A helper
  // that has not begun by the time that `work(0)` returns is called off, so none is waited for.
  void Share(int helpers, absl::FunctionRef<void(int worker)> work);

  // The pool that the calling thread takes helpers from. Those use the same one.
  static HelperPool*& OfThisThread();

 private:
  struct Job {
    absl::FunctionRef<void(int)> work;
    int wanted;
    int begun = 0;
    int running = 0;
  };

  void Help();

  absl::Mutex mu_;
  absl::CondVar work_posted_;
  std::deque<Job*> jobs_ ABSL_GUARDED_BY(mu_);  // Those that want more helpers.
  int spare_ ABSL_GUARDED_BY(mu_) = 0;          // Idle threads, less the helpers wanted.
};

}  // namespace tracectl
