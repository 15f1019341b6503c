#pragma once

#include <cstdint>
#include <deque>

#include "absl/time/time.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Decides when a run's stacks are worth taking: for a while after someone asks, and after its logs
// fall silent or slow down. The longer such trouble lasts, the rarer the bursts. It reads no clock.
class StackSchedule {
 public:
  static constexpr absl::Duration kBurst = absl::Seconds(30);

  // Call it about once a second, with the size of the run's logs.
  void NoteLogs(SteadyTime now, uint64_t bytes);
  void NoteQuestion(SteadyTime now) { burst_end_ = now + kBurst; }

  bool IsDue(SteadyTime now) const { return now < burst_end_; }

 private:
  struct Growth {
    SteadyTime time;
    uint64_t bytes;
  };

  bool IsSilentOrSlow(SteadyTime now) const;

  std::deque<Growth> history_;
  SteadyTime burst_end_ = kLongAgo;
  SteadyTime rest_end_ = kLongAgo;
  absl::Duration rest_ = absl::ZeroDuration();
};

}  // namespace tracectl
