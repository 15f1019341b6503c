#include "daemon/analysis/collect/silence.h"

#include <algorithm>
#include <cmath>

#include "daemon/query/describe.h"

namespace tracectl {
namespace {

constexpr double kMinuteNs = 60e9;
constexpr double kDayNs = 24 * 60 * kMinuteNs;

// When a log's last event was written, on this node's clock.
double LastEventTime(const SourceInfo& log) {
  if (log.arrived_ns != 0) return log.arrived_ns;
  // The file is newer than its last event if it was copied, or if its job hangs but still prints.
  // A small lag, or one of whole half hours, is only skew or a zone.
  const double lag_ns = 1.0 * log.modified_ns - 1.0 * log.extent.last_ns;
  const bool zone =
      lag_ns < kDayNs && std::abs(std::remainder(lag_ns, 30 * kMinuteNs)) < kMinuteNs / 3;
  // Estimated times may fall behind, though not by a day.
  const double least_lag_ns = log.clock == Clock::kWall ? 2 * kMinuteNs : kDayNs;
  const bool stamp_is_better = log.clock != Clock::kRelative && lag_ns > least_lag_ns && !zone;
  return stamp_is_better ? log.extent.last_ns : log.modified_ns;
}

}  // namespace

bool IsLive(const SourceInfo& log, int64_t now_ns) {
  return (IsGrowing(log) || log.arrived_ns != 0) && now_ns - LastEventTime(log) < kDayNs;
}

int64_t AgeOf(const SourceInfo& log, int64_t time_ns, int64_t now_ns) {
  // The events of one that is still being read are old, but its job need not be.
  if (log.state == SourceState::kLoading) return 0;
  const double age_ns = now_ns - LastEventTime(log) + SaturatingAdd(log.extent.last_ns, -time_ns);
  return std::clamp(age_ns, 0.0, 4e18);
}

}  // namespace tracectl
