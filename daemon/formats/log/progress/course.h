#pragma once

#include <cstdint>
#include <optional>

#include "daemon/formats/log/log_state.pb.h"
#include "daemon/formats/log/progress/progress_line.h"

namespace tracectl {

// Follows one writer's training from line to line.
//
// A job prints several kinds of line that hold a step or a loss: one for every few steps, one for
// each epoch, one for each evaluation, and perhaps a bar beside them. One kind leads the steps, and
// one the loss, so that each is a single series. The finest kind that has been seen does.
class Course {
 public:
  explicit Course(log_state::Course* state) : state_(*state) {}

  enum class Loss : uint8_t {
    kTraining,
    kRepeat,  // It has been reported.
    kOther,   // An epoch's mean, say.
  };

  // What a line adds to those before it.
  struct News {
    std::optional<int64_t> step;  // Counted on across epochs. It may be the last one again.
    Loss loss = Loss::kOther;
    bool has_figures = false;
    bool validation = false;  // The line belongs to a shorter loop inside an epoch.
  };

  // Whether `line` has the same labels as the last that gave figures.
  bool Knows(const ProgressLine& line) const { return line.shape == state_.last_shape(); }
  News Follow(const ProgressLine& line);
  // How long the `steps` steps took that end with `line`, if it tells. Ask once for each new step.
  std::optional<double> Time(const ProgressLine& line, int64_t steps);

 private:
  bool InSideLoop(const ProgressLine& line) const;
  std::optional<int64_t> FollowStep(const ProgressLine& line);
  int64_t CountOn(const ProgressLine::Count& count, bool is_bar);
  Loss FollowLoss(const ProgressLine& line, bool moved);
  double TimeByStopwatch(double elapsed_s, double tick_s, std::optional<double> step_s,
                         int64_t steps);
  bool TimeAddsUp(double time_s);

  log_state::Course& state_;
};

}  // namespace tracectl
