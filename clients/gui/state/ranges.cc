#include "clients/gui/state/ranges.h"

#include <cstdint>

namespace tracectl::gui {
namespace {

int64_t ResolvePoint(const v1::TimePoint& point, const TimeSpan& extent, int64_t unset_ns) {
  if (point.has_unix_ns()) return point.unix_ns();
  if (point.has_after_first_ns()) return AddTime(extent.begin_ns, point.after_first_ns());
  if (point.has_before_last_ns()) return AddTime(extent.end_ns, -point.before_last_ns());
  return unset_ns;
}

}  // namespace

TimeSpan SpanOf(const v1::Extent& extent) {
  return TimeSpan::Between(extent.first_ns(), extent.last_ns());
}

TimeSpan ResolveRange(const v1::Range& range, const TimeSpan& extent) {
  return TimeSpan::Between(ResolvePoint(range.begin(), extent, extent.begin_ns),
                           ResolvePoint(range.end(), extent, extent.end_ns));
}

v1::Range AbsoluteRange(const TimeSpan& span) {
  v1::Range range;
  range.mutable_begin()->set_unix_ns(span.begin_ns);
  range.mutable_end()->set_unix_ns(span.end_ns);
  return range;
}

}  // namespace tracectl::gui
