#pragma once

#include <algorithm>
#include <cmath>

#include "clients/gui/state/camera.h"

namespace tracectl::gui {

// An eased vertical position, in pixels, in content that is taller than its pane.
class Scroller {
 public:
  void SetHeights(float content, float pane) {
    pane_ = pane;
    limit_ = std::max(0.0F, content - pane);
    ScrollTo(target_);
    position_ = std::min(position_, limit_);
  }

  void ScrollTo(float y) { target_ = std::clamp(y, 0.0F, limit_); }
  void ScrollBy(float delta) { ScrollTo(target_ + delta); }
  // Not eased.
  void JumpTo(float y) {
    ScrollTo(y);
    SkipAnimation();
  }
  // Scrolls only if [top, bottom) is not in view, and then leaves some of its surroundings.
  void Reveal(float top, float bottom) {
    if (top < target_) ScrollTo(top - pane_ / 4);
    if (bottom > target_ + pane_) ScrollTo(bottom - pane_ * 3 / 4);
  }

  void Advance(double seconds) {
    position_ += (target_ - position_) * static_cast<float>(EasedShare(seconds));
    if (std::abs(target_ - position_) < 0.5F) SkipAnimation();
  }
  void SkipAnimation() { position_ = target_; }

  float position() const { return std::round(position_); }
  float target() const { return std::round(target_); }
  float limit() const { return limit_; }
  float pane() const { return pane_; }
  bool moving() const { return position_ != target_; }

 private:
  float position_ = 0;
  float target_ = 0;
  float limit_ = 0;
  float pane_ = 0;
};

}  // namespace tracectl::gui
