#include "daemon/outside/stack_schedule.h"

#include <algorithm>

namespace tracectl {
namespace {

constexpr size_t kRememberedGrowths = 300;
constexpr absl::Duration kShortestSilence = absl::Seconds(5);
constexpr absl::Duration kShortestSlowdown = absl::Seconds(10);
constexpr double kSlowShareOfPace = 0.7;
constexpr absl::Duration kLongestRest = absl::Minutes(15);

}  // namespace

void StackSchedule::NoteLogs(SteadyTime now, uint64_t bytes) {
  if (!history_.empty() && bytes < history_.back().bytes) history_.clear();  // A log was removed.
  if (history_.empty() || bytes > history_.back().bytes) history_.push_back({now, bytes});
  if (history_.size() > kRememberedGrowths) history_.pop_front();

  if (!IsSilentOrSlow(now)) {
    // The next trouble is a new one.
    rest_ = absl::ZeroDuration();
    rest_end_ = std::min(rest_end_, burst_end_);
  } else if (now >= rest_end_) {
    rest_ = std::clamp(2 * rest_, kBurst, kLongestRest);
    burst_end_ = now + kBurst;
    rest_end_ = burst_end_ + rest_;
  }
}

bool StackSchedule::IsSilentOrSlow(SteadyTime now) const {
  const Growth &first = history_.front(), &last = history_.back();
  const absl::Duration gap = (last.time - first.time) / std::max<size_t>(history_.size() - 1, 1);
  if (now - last.time > std::max(kShortestSilence, 3 * gap)) return true;

  const absl::Duration window = std::max(kShortestSlowdown, 5 * gap);
  const Growth& split = *std::ranges::lower_bound(history_, last.time - window, {}, &Growth::time);
  if (split.time - first.time < window || split.time == last.time) return false;
  const auto pace = [](const Growth& from, const Growth& to) {
    return static_cast<double>(to.bytes - from.bytes) / absl::ToDoubleSeconds(to.time - from.time);
  };
  return pace(split, last) < kSlowShareOfPace * pace(first, split);
}

}  // namespace tracectl
