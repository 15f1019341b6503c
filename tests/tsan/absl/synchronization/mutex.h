#pragma once

// ThreadSanitizer cannot see the locks of an Abseil that was built without it, as Debian's is, and
// would report all that they guard. So `./dev tsan` compiles against these stand-ins, which are
// made of locks that it does know. Abseil's own are linked too, and no symbol may clash with them.

#include <pthread.h>

#include <functional>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace absl {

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

class VisibleMutex {
 public:
  void Lock() { mutex_.lock(); }
  void Unlock() { mutex_.unlock(); }

  void Await(const Condition& condition) { AwaitWithTimeout(condition, InfiniteDuration()); }
  bool AwaitWithTimeout(const Condition& condition, Duration timeout) {
    for (const Time deadline = Now() + timeout; !condition.Eval() && Now() < deadline;) {
      Unlock();
      SleepFor(Microseconds(100));
      Lock();
    }
    return condition.Eval();
  }

 private:
  friend class VisibleCondVar;
  std::mutex mutex_;
};

class VisibleCondVar {
 public:
  void Signal() { pthread_cond_signal(&condition_); }
  void SignalAll() { pthread_cond_broadcast(&condition_); }

  void Wait(VisibleMutex* mutex) { WaitWithDeadline(mutex, InfiniteFuture()); }
  // Returns true if the deadline passed.
  bool WaitWithDeadline(VisibleMutex* mutex, Time deadline) {
    const timespec until = ToTimespec(deadline);
    return pthread_cond_timedwait(&condition_, mutex->mutex_.native_handle(), &until) != 0;
  }

 private:
  pthread_cond_t condition_ = PTHREAD_COND_INITIALIZER;
};

class MutexLock {
 public:
  explicit MutexLock(VisibleMutex* mutex) : mutex_(mutex) { mutex->Lock(); }
  ~MutexLock() { mutex_->Unlock(); }

 private:
  VisibleMutex* const mutex_;
};

// Other headers of Abseil declare these two in its versioned namespace.
ABSL_NAMESPACE_BEGIN
class Mutex : public VisibleMutex {};
class CondVar : public VisibleCondVar {};
ABSL_NAMESPACE_END

}  // namespace absl
