#pragma once

#include <cstdint>
#include <optional>

#include "clients/gui/state/time_span.h"

namespace tracectl::gui {

// The part of the way to its target that an eased motion covers in `seconds`.
double EasedShare(double seconds);

// Which times are in view. Moves set a target, and Advance eases the view towards it.
class Camera {
 public:
  enum class Mode {
    kWhole,   // Shows everything, also as it grows.
    kFollow,  // Keeps the newest events at the right edge.
    kFree,    // Stays where the user put it.
  };

  static constexpr int64_t kMinLengthNs = 50;
  // How much follow mode shows unless the user has zoomed.
  static constexpr int64_t kFollowLengthNs = int64_t{300} * 1'000'000'000;

  // Tells it where the events lie, and up to when open slices are running. If they have moved away
  // altogether, as when a trace is replaced, the view keeps its offset from the first event.
  void SetContent(const TimeSpan& events, int64_t now_ns);

  void ShowWhole();
  void Follow();

  // Each of these leaves the camera in kFree.
  void Show(const TimeSpan& span);
  // Multiplies the length in view by `factor`. The time at `fraction` of the width stays in place.
  void ZoomAt(double fraction, double factor);
  void Pan(int64_t delta_ns);
  // Like Pan, but not eased, so that the timeline sticks to the pointer.
  void Drag(int64_t delta_ns);
  // Moves and zooms only as far as is needed to make out `event` in a view `width_px` wide.
  void Reveal(const TimeSpan& event, int width_px);

  void Advance(double seconds);
  void SkipAnimation() { view_ = target_; }

  const TimeSpan& view() const { return view_; }
  const TimeSpan& target() const { return target_; }
  bool moving() const { return view_ != target_; }
  Mode mode() const { return mode_; }
  // What kWhole shows.
  TimeSpan whole() const;

 private:
  void KeepUpWithContent();
  void MoveTarget(int64_t begin_ns, int64_t length_ns);

  Mode mode_ = Mode::kWhole;
  TimeSpan view_{0, 1'000'000'000};
  TimeSpan target_ = view_;
  std::optional<TimeSpan> events_;
  int64_t now_ns_ = 0;
  std::optional<int64_t> follow_length_ns_;
};

}  // namespace tracectl::gui
