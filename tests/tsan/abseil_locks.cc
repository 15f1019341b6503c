// ThreadSanitizer cannot see the locks of an Abseil that was built without it, as Debian's is, and
// would report all that they guard. `./dev tsan` has the linker's --wrap send each call here, those
// of gRPC too, and these tell ThreadSanitizer of it. The names are those of Debian 12's Abseil.

#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"

extern "C" void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" void AnnotateIgnoreReadsEnd(const char* file, int line);

namespace tracectl {
namespace {

using absl::Condition;
using absl::CondVar;
using absl::Duration;
using absl::Mutex;
using absl::Time;

// Says that the lock is held once its scope ends.
class Takes {
 public:
  explicit Takes(Mutex* mutex) : mutex_(mutex) {}
  ~Takes() { __tsan_acquire(mutex_); }

 private:
  Mutex* const mutex_;
};

// Says that the lock is let go. Abseil then still reads the waiters' conditions, under the lock.
class Releases {
 public:
  explicit Releases(Mutex* mutex) {
    __tsan_release(mutex);
    AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  }
  ~Releases() { AnnotateIgnoreReadsEnd(__FILE__, __LINE__); }
};

struct Waits : Takes, Releases {
  explicit Waits(Mutex* mutex) : Takes(mutex), Releases(mutex) {}
};

}  // namespace

// `symbol` is the end of the function's name in the linker's spelling.
#define TRACECTL_WRAP(Effect, Result, name, symbol, parameters, arguments) \
  Result Real##name parameters __asm__("__real__ZN4absl7debian3" symbol);  \
  Result Told##name parameters __asm__("__wrap__ZN4absl7debian3" symbol);  \
  Result Told##name parameters {                                           \
    const Effect effect(m);                                                \
    return Real##name arguments;                                           \
  }

// clang-format off
TRACECTL_WRAP(Takes, void, Lock, "5Mutex4LockEv", (Mutex* m), (m))
TRACECTL_WRAP(Takes, bool, TryLock, "5Mutex7TryLockEv", (Mutex* m), (m))
TRACECTL_WRAP(Takes, void, ReaderLock, "5Mutex10ReaderLockEv", (Mutex* m), (m))
TRACECTL_WRAP(Releases, void, Unlock, "5Mutex6UnlockEv", (Mutex* m), (m))
TRACECTL_WRAP(Releases, void, ReaderUnlock, "5Mutex12ReaderUnlockEv", (Mutex* m), (m))
TRACECTL_WRAP(Waits, void, Await, "5Mutex5AwaitERKNS0_9ConditionE",
              (Mutex* m, const Condition& c), (m, c))
TRACECTL_WRAP(Waits, bool, AwaitFor, "5Mutex16AwaitWithTimeoutERKNS0_9ConditionENS0_8DurationE",
              (Mutex* m, const Condition& c, Duration d), (m, c, d))
TRACECTL_WRAP(Waits, bool, AwaitUntil, "5Mutex17AwaitWithDeadlineERKNS0_9ConditionENS0_4TimeE",
              (Mutex* m, const Condition& c, Time t), (m, c, t))
TRACECTL_WRAP(Waits, void, Wait, "7CondVar4WaitEPNS0_5MutexE", (CondVar* v, Mutex* m), (v, m))
TRACECTL_WRAP(Waits, bool, WaitFor, "7CondVar15WaitWithTimeoutEPNS0_5MutexENS0_8DurationE",
              (CondVar* v, Mutex* m, Duration d), (v, m, d))
TRACECTL_WRAP(Waits, bool, WaitUntil, "7CondVar16WaitWithDeadlineEPNS0_5MutexENS0_4TimeE",
              (CondVar* v, Mutex* m, Time t), (v, m, t))
// clang-format on

}  // namespace tracectl
