#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

#include "absl/time/time.h"

namespace tracectl::gui {

// A page is sent at most one frame in this time.
inline constexpr absl::Duration kPageFrameInterval = absl::Microseconds(16'600);

// Limits the frames that a page has been sent and has not shown yet: enough to fill a round trip,
// and fewer while they arrive late. A slow link or a slow browser then gets fewer frames, rather
// than old ones.
class SendWindow {
 public:
  bool open() const { return std::ssize(sent_at_) < size_; }

  void Sent(absl::Duration now) { sent_at_.push_back(now); }

  // The oldest frame has been shown.
  void Shown(absl::Duration now) {
    if (sent_at_.empty()) return;
    const absl::Duration trip = now - sent_at_.front();
    sent_at_.pop_front();
    shortest_trip_ = std::min(shortest_trip_, trip);
    size_ = std::clamp(size_ + (trip > shortest_trip_ + kLate ? -1 : 1), kSmallest,
                       shortest_trip_ / kPageFrameInterval + kSmallest + 1);
  }

 private:
  static constexpr int64_t kSmallest = 2;
  static constexpr absl::Duration kLate = absl::Milliseconds(60);

  std::deque<absl::Duration> sent_at_;
  absl::Duration shortest_trip_ = absl::InfiniteDuration();
  int64_t size_ = 4;
};

}  // namespace tracectl::gui
