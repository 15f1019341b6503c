#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "daemon/formats/log/log_state.pb.h"
#include "daemon/formats/log/time/log_clock.h"

namespace tracectl {

// Lays one writer's steps along the time axis, from lines that each say only that one has ended.
class StepTimeline {
 public:
  // With `keeps_past`, EndOf works.
  StepTimeline(log_state::Steps* state, bool keeps_past)
      : state_(*state), keeps_past_(keeps_past) {}

  // Another rank or a redrawn bar has reported `step` already.
  bool IsRepeat(int64_t step) const {
    return state_.has_last() && step == state_.last() && !state_.only_started();
  }
  // How many steps a line that reports `step` covers; 1 if there is no telling.
  int64_t Covered(int64_t step) const {
    return Follows(step) ? std::max<int64_t>(1, step - state_.last()) : 1;
  }
  // Nothing for the first step, or one that a restarted job does again.
  std::optional<int64_t> PreviousEnd(int64_t step) const;

  // Training begins at `time_ns`, with `step` done.
  void Start(int64_t step, int64_t time_ns);
  // Whether the next step is the first since training began anew.
  bool restarted() const { return state_.restarted(); }

  struct Span {
    int64_t start_ns;
    Moment end;
  };
  // Places `step`, whose line has the time `end`. It never overlaps the step before. With
  // `back_to_back` it starts where that ended, and the duration only refines a coarse time.
  Span Add(int64_t step, Moment end, std::optional<int64_t> duration_ns, bool back_to_back);

  // A line about a step's phases is printed just after the step's own, and its times are rounded.
  // Moves a time that is only barely outside of the last step onto its edge.
  int64_t SnapToLastStep(int64_t time_ns) const;

  // When a past step ended, by interpolation. One before the first gives the start.
  std::optional<int64_t> EndOf(double step) const;

 private:
  // A job that counts from 0 starts with 0 steps done, and then reports step 0.
  bool Follows(int64_t step) const { return state_.has_last() && step >= state_.last(); }
  void Remember(int64_t step, int64_t start_ns, int64_t end_ns);

  log_state::Steps& state_;
  bool keeps_past_;
};

}  // namespace tracectl
