#include "clients/gui/state/camera.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "clients/gui/state/time_span.h"

namespace tracectl::gui {
namespace {

constexpr double kEaseSeconds = 0.04;
constexpr double kWholeMargin = 0.015;
constexpr double kFollowMargin = 0.04;
// The length of a view around events that have none.
constexpr int64_t kPointViewNs = 1000;

TimeSpan Around(int64_t middle_ns, int64_t length_ns) {
  return TimeSpan::Starting(AddTime(middle_ns, -length_ns / 2), length_ns);
}

TimeSpan AtLeast(const TimeSpan& span, int64_t length_ns) {
  return span.length_ns() < length_ns ? Around(span.middle_ns(), length_ns) : span;
}

}  // namespace

double EasedShare(double seconds) { return 1 - std::exp(-seconds / kEaseSeconds); }

void Camera::SetContent(const TimeSpan& events, int64_t now_ns) {
  const bool elsewhere = !events_ || !events.Overlaps(AtLeast(*events_, kPointViewNs));
  if (events_ && events != *events_ && elsewhere && !target_.Overlaps(events)) {
    target_ = target_.Shifted(events.begin_ns - events_->begin_ns);
  }
  // The mere ticking of the clock is not worth the frames of an animation.
  const bool jump = events_ == events ? !moving() : elsewhere;
  events_ = events;
  now_ns_ = std::max(now_ns, events.end_ns);
  KeepUpWithContent();
  if (jump) SkipAnimation();
}

TimeSpan Camera::whole() const {
  if (!events_) return target_;
  // A job that has hung for long must not shrink its events to nothing.
  const int64_t end_ns = std::min(now_ns_, events_->At(1.25));
  return AtLeast({events_->begin_ns, end_ns}, kPointViewNs).Padded(kWholeMargin);
}

void Camera::ShowWhole() {
  mode_ = Mode::kWhole;
  KeepUpWithContent();
}

void Camera::Follow() {
  if (mode_ == Mode::kFree) follow_length_ns_ = target_.length_ns();
  mode_ = Mode::kFollow;
  KeepUpWithContent();
}

void Camera::KeepUpWithContent() {
  if (!events_ || mode_ == Mode::kFree) return;
  target_ = whole();
  if (mode_ == Mode::kWhole) return;
  const int64_t length_ns = follow_length_ns_.value_or(
      std::min(kFollowLengthNs, ScaleLength(target_.length_ns(), 1 + kFollowMargin)));
  const int64_t newest_ns = std::min(now_ns_, AddTime(events_->end_ns, length_ns / 4));
  const int64_t end_ns = AddTime(newest_ns, ScaleLength(length_ns, kFollowMargin));
  target_ = {AddTime(end_ns, -length_ns), end_ns};
}

void Camera::Show(const TimeSpan& span) {
  mode_ = Mode::kFree;
  target_ = AtLeast(span, kMinLengthNs);
}

void Camera::ZoomAt(double fraction, double factor) {
  const int64_t longest_ns = std::max(ScaleLength(whole().length_ns(), 2), target_.length_ns());
  const int64_t length_ns =
      std::clamp(ScaleLength(target_.length_ns(), factor), kMinLengthNs, longest_ns);
  MoveTarget(AddTime(view_.At(fraction), -ScaleLength(length_ns, fraction)), length_ns);
}

void Camera::Pan(int64_t delta_ns) {
  MoveTarget(AddTime(target_.begin_ns, delta_ns), target_.length_ns());
}

void Camera::Drag(int64_t delta_ns) {
  const int64_t before_ns = target_.begin_ns;
  Pan(delta_ns);
  view_ = view_.Shifted(target_.begin_ns - before_ns);
}

void Camera::MoveTarget(int64_t begin_ns, int64_t length_ns) {
  // The view may not leave the events behind, but one that a jump put elsewhere may stay there.
  const int64_t first_ns = std::min(whole().begin_ns, target_.middle_ns());
  const int64_t last_ns = std::max({whole().end_ns, now_ns_, target_.middle_ns()});
  const int64_t slack_ns = ScaleLength(length_ns, 0.5);
  const TimeSpan allowed = TimeSpan{first_ns, last_ns}.Shifted(-slack_ns);
  const bool zooming_in = length_ns < target_.length_ns();
  if (!zooming_in) begin_ns = std::clamp(begin_ns, allowed.begin_ns, allowed.end_ns);
  Show(TimeSpan::Starting(begin_ns, length_ns));
}

void Camera::Reveal(const TimeSpan& event, int width_px) {
  constexpr int kLegiblePx = 4;
  const int64_t length_ns = target_.length_ns();
  if (event.length_ns() > 0 && event.length_ns() < length_ns / width_px * kLegiblePx) {
    Show(event.Padded(12));
  } else if (event.length_ns() > length_ns) {
    Show(event.Padded(0.25));
  } else {
    Show(target_.Contains(event) ? target_ : Around(event.middle_ns(), length_ns));
  }
}

void Camera::Advance(double seconds) {
  if (!moving()) return;
  // The length changes geometrically, so that a zoom by a million looks as even as one by two. Both
  // ends cover the same share of their way, which holds the time under the pointer still.
  const double ratio = static_cast<double>(view_.length_ns()) / target_.length_ns();
  double left = 1 - EasedShare(seconds);
  if (std::abs(ratio - 1) > 1e-6) left = (std::pow(ratio, left) - 1) / (ratio - 1);
  const int64_t offset_ns = ScaleLength(view_.begin_ns - target_.begin_ns, left);
  const int64_t excess_ns = ScaleLength(view_.length_ns() - target_.length_ns(), left);
  const int64_t invisible_ns = std::max<int64_t>(2, target_.length_ns() / 4000);
  if (std::abs(offset_ns) <= invisible_ns && std::abs(excess_ns) <= invisible_ns) {
    SkipAnimation();
  } else {
    view_ =
        TimeSpan::Starting(AddTime(target_.begin_ns, offset_ns), target_.length_ns() + excess_ns);
  }
}

}  // namespace tracectl::gui
