#pragma once

#include <condition_variable>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

// Time for timers. Every timed wait of Abseil's follows the wall clock, so it would last an hour
// longer if that were set back by an hour.

namespace tracectl {

// Counted from the machine's start. It is no absl::Time, so that it cannot be mixed with dates.
using SteadyTime = absl::Duration;

inline constexpr SteadyTime kLongAgo = -absl::InfiniteDuration();
inline constexpr SteadyTime kNever = absl::InfiniteDuration();

SteadyTime SteadyNow();

// An absl::CondVar whose deadlines are steady.
class SteadyCondVar {
 public:
  void Signal() { condition_.notify_one(); }
  void SignalAll() { condition_.notify_all(); }

  // Lets go of `mu` meanwhile, and may return early. Returns false once the deadline has passed.
  bool WaitUntil(absl::Mutex* mu, SteadyTime deadline);

 private:
  std::condition_variable_any condition_;
};

}  // namespace tracectl
