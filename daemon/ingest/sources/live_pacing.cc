#include "daemon/ingest/sources/live_pacing.h"

#include <algorithm>

namespace tracectl {
namespace {

// So all logs together are read about 2,000 times a second at the most.
constexpr absl::Duration kRestPerLog = absl::Microseconds(500);
constexpr size_t kTracksLikeALog = 64;

constexpr double kAllowedBytesPerSecond = 4 << 10;
// What is not used of the allowance is kept for this long, which makes 1 MiB.
constexpr absl::Duration kAllowanceKeptFor = absl::Seconds(256);

}  // namespace

absl::Duration LivePacing::RestFor(size_t tracks) {
  return kRestPerLog * (1 + tracks / kTracksLikeALog);
}

absl::Duration LivePacing::rest() const {
  return std::min(absl::Nanoseconds(rest_ns_.load()), kLongestRest);
}

SteadyTime LivePacing::BookCheckpoint(uint64_t bytes, SteadyTime now) {
  const absl::MutexLock lock(&mu_);
  const SteadyTime paid_for = std::max(booked_until_, now - kAllowanceKeptFor) +
                              absl::Seconds(static_cast<double>(bytes) / kAllowedBytesPerSecond);
  if (paid_for > now + kLongestUnsaved) return now + kLongestUnsaved;
  booked_until_ = paid_for;
  return std::max(now, paid_for);
}

}  // namespace tracectl
