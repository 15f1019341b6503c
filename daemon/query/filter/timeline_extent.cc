#include "daemon/query/filter/timeline_extent.h"

#include <algorithm>

namespace tracectl {

TimeRange TimelineExtent::Resolve(const v1::Range& range) const {
  const Extent whole = extent();
  const auto resolve = [&](const v1::TimePoint& point, int64_t unlimited) {
    if (point.has_unix_ns()) return point.unix_ns();
    if (whole.empty()) return unlimited;
    if (point.has_after_first_ns()) return SaturatingAdd(whole.first_ns, point.after_first_ns());
    if (!point.has_before_last_ns()) return unlimited;
    return SaturatingAdd(whole.last_ns, -std::max(point.before_last_ns(), -kMaxTime));
  };
  return {resolve(range.begin(), kMinTime), resolve(range.end(), kMaxTime)};
}

v1::Range AbsoluteRange(TimeRange range) {
  v1::Range absolute;
  if (range.begin_ns != kMinTime) absolute.mutable_begin()->set_unix_ns(range.begin_ns);
  if (range.end_ns != kMaxTime) absolute.mutable_end()->set_unix_ns(range.end_ns);
  return absolute;
}

}  // namespace tracectl
