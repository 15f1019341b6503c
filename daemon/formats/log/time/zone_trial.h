#pragma once

#include <optional>

#include "absl/time/time.h"

// A live writer's stamps keep pace with the clock, though perhaps in another zone.

namespace tracectl {

// It takes so many appends, over so long, to believe that they do.
inline constexpr int kMinTrialAppends = 3;
inline constexpr absl::Duration kMinTrial = absl::Seconds(2);

// The difference of zones that explains a `distance` between a stamp and its arrival, if one does.
inline std::optional<absl::Duration> AsZoneOffset(absl::Duration distance) {
  constexpr absl::Duration kZoneStep = absl::Minutes(30);
  constexpr absl::Duration kMaxDelay = absl::Seconds(10);
  const absl::Duration offset = absl::Floor(distance + kZoneStep / 2, kZoneStep);
  return absl::AbsDuration(distance - offset) <= kMaxDelay ? std::optional(offset) : std::nullopt;
}

}  // namespace tracectl
