#pragma once

// ThreadSanitizer cannot see the locks of an Abseil that was built without it, as Debian's is, and
// would report all that they guard. So `./dev tsan` compiles against these stand-ins, which are
// made of locks that it does know.

#include <condition_variable>
#include <functional>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

// Hidden, so that Abseil's own libraries keep using their own.
#pragma GCC visibility push(hidden)
namespace absl {
ABSL_NAMESPACE_BEGIN

class Condition {
 public:
  template <typename Predicate>
  explicit Condition(const Predicate* predicate) : holds_(std::cref(*predicate)) {}
  template <typename Object, typename Method>
  Condition(Object* object, Method method) : holds_(std::bind_front(method, object)) {}

  bool Eval() const { return holds_(); }

 private:
  std::function<bool()> holds_;
};

class ABSL_LOCKABLE Mutex {
 public:
  void Lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() ABSL_NO_THREAD_SAFETY_ANALYSIS { mutex_.lock(); }
  void Unlock() ABSL_UNLOCK_FUNCTION() ABSL_NO_THREAD_SAFETY_ANALYSIS { mutex_.unlock(); }

  void Await(const Condition& condition) { AwaitWithTimeout(condition, InfiniteDuration()); }
  bool AwaitWithTimeout(const Condition& condition, Duration timeout) {
    for (const Time deadline = Now() + timeout; !condition.Eval() && Now() < deadline;) {
      mutex_.unlock();
      SleepFor(Microseconds(100));
      mutex_.lock();
    }
    return condition.Eval();
  }

 private:
  friend class CondVar;
  std::mutex mutex_;
};

class ABSL_SCOPED_LOCKABLE MutexLock {
 public:
  explicit MutexLock(Mutex* mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : mutex_(mutex) {
    mutex->Lock();
  }
  ~MutexLock() ABSL_UNLOCK_FUNCTION() { mutex_->Unlock(); }

 private:
  Mutex* const mutex_;
};

class CondVar {
 public:
  void Signal() { condition_.notify_one(); }
  void SignalAll() { condition_.notify_all(); }

  void Wait(Mutex* mutex) { WaitWithDeadline(mutex, InfiniteFuture()); }
  // Returns true if the deadline passed.
  bool WaitWithDeadline(Mutex* mutex, Time deadline) {
    std::unique_lock lock(mutex->mutex_, std::adopt_lock);
    const std::cv_status status = condition_.wait_until(lock, ToChronoTime(deadline));
    lock.release();
    return status == std::cv_status::timeout;
  }

 private:
  std::condition_variable condition_;
};

ABSL_NAMESPACE_END
}  // namespace absl
#pragma GCC visibility pop
