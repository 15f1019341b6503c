#pragma once

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

namespace absl {

// See mutex.h.
class Notification {
 public:
  void Notify() {
    const MutexLock lock(&mutex_);
    notified_ = true;
    changed_.SignalAll();
  }

  bool HasBeenNotified() const {
    const MutexLock lock(&mutex_);
    return notified_;
  }

  bool WaitForNotificationWithTimeout(Duration timeout) const {
    const MutexLock lock(&mutex_);
    const Time deadline = Now() + timeout;
    while (!notified_ && !changed_.WaitWithDeadline(&mutex_, deadline)) continue;
    return notified_;
  }

 private:
  mutable Mutex mutex_;
  mutable CondVar changed_;
  bool notified_ = false;
};

}  // namespace absl
