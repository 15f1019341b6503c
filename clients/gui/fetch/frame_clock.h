#pragma once

#include <algorithm>
#include <chrono>

#include "absl/time/time.h"

namespace tracectl::gui {

// The time of the current frame, and when the next is due. Frames are drawn only on input, on a
// reply, or when asked for here, which is why an idle window uses no CPU. UI thread only.
class FrameClock {
 public:
  // A steady time, counted from an arbitrary start.
  static absl::Duration Read() {
    return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
  }

  void StartFrame() {
    // After a pause, an animation starts with one ordinary step.
    const bool continuous = due_ <= now_;
    const absl::Duration now = Read();
    seconds_ = continuous ? std::clamp(absl::ToDoubleSeconds(now - now_), 1e-4, 0.1) : 1.0 / 60;
    now_ = now;
    due_ = absl::InfiniteDuration();
  }

  // A request holds for one frame, so repeat it for as long as it stands.
  void RequestFrame() { RequestFrameAt(now_); }
  void RequestFrameAt(absl::Duration time) { due_ = std::min(due_, time); }

  // Whether `time` has come. If not, asks for a frame then.
  bool Reached(absl::Duration time) {
    if (now_ < time) RequestFrameAt(time);
    return now_ >= time;
  }

  absl::Duration now() const { return now_; }
  // How far to advance animations.
  double seconds() const { return seconds_; }
  // Infinite if no frame was asked for.
  absl::Duration due() const { return due_; }

 private:
  absl::Duration now_ = Read();
  absl::Duration due_ = now_;
  double seconds_ = 0;
};

}  // namespace tracectl::gui
