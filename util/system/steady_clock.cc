#include "util/system/steady_clock.h"

#include <algorithm>
#include <chrono>

#include "absl/base/thread_annotations.h"

namespace tracectl {
namespace {

struct StandardLockable {
  absl::Mutex* mu;

  // NOLINTBEGIN(readability-identifier-naming)
  void lock() const ABSL_NO_THREAD_SAFETY_ANALYSIS { mu->Lock(); }
  void unlock() const ABSL_NO_THREAD_SAFETY_ANALYSIS { mu->Unlock(); }
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace

SteadyTime SteadyNow() {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

bool SteadyCondVar::WaitUntil(absl::Mutex* mu, SteadyTime deadline) {
  const std::chrono::steady_clock::time_point until(
      absl::ToChronoNanoseconds(std::max(deadline, SteadyTime())));
  StandardLockable lockable{mu};
  return condition_.wait_until(lockable, until) == std::cv_status::no_timeout;
}

}  // namespace tracectl
