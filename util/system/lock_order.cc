// Debian 13 builds Abseil with its search for deadlocks on. In code that is built with NDEBUG, that
// is never told that a lock has gone, takes a new lock at the same address for the old one, and
// aborts on a cycle that is not there. So every program turns it off before main.

#include "absl/synchronization/mutex.h"

// CMakeLists.txt names it to the linker, since no code does.
extern "C" const bool tracectl_ignores_lock_order = [] {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return true;
}();
