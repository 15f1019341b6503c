#include "daemon/analysis/collect/silence.h"

#include <algorithm>
#include <cmath>

#include "daemon/query/describe.h"
#include "util/time_units.h"

namespace tracectl {
namespace {

// The latest that a log's last event can have been written, on this node's clock. Silence is
// counted from there, so that a doubt never raises an alarm.
int64_t LastEventTime(const SourceInfo& log) {
  if (log.arrived_ns != 0) return log.arrived_ns;
  if (log.clock == Clock::kRelative) return log.modified_ns;
  // The file is newer than its last event if it was copied, or if its job hangs but still prints.
  // But skew, estimates that fall behind or an unstated zone could explain some such lags too.
  const int64_t lag_ns = SaturatingAdd(log.modified_ns, -log.extent.last_ns);
  const bool doubtful = log.clock == Clock::kEstimated || lag_ns < 2 * kMinuteNs ||
                        std::abs(std::remainder(lag_ns, 30 * kMinuteNs)) < kMinuteNs / 3.0;
  return doubtful && lag_ns < kDayNs ? log.modified_ns : log.extent.last_ns;
}

}  // namespace

bool IsLive(const SourceInfo& log, int64_t now_ns) {
  return (IsGrowing(log) || log.arrived_ns != 0) && now_ns - LastEventTime(log) < kDayNs;
}

int64_t AgeOf(const SourceInfo& log, int64_t time_ns, int64_t now_ns) {
  // The events of one that is still being read are old, but its job need not be.
  if (log.state == SourceState::kLoading) return 0;
  const int64_t quiet_ns = SaturatingAdd(now_ns, -LastEventTime(log));
  return std::max<int64_t>(0, SaturatingAdd(quiet_ns, SaturatingAdd(log.extent.last_ns, -time_ns)));
}

}  // namespace tracectl
