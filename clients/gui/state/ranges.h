#pragma once

#include "clients/gui/state/time_span.h"
#include "tracectl/v1/common.pb.h"

namespace tracectl::gui {

TimeSpan SpanOf(const v1::Extent& extent);

// The times that `range` stands for in runs whose events lie in `extent`.
TimeSpan ResolveRange(const v1::Range& range, const TimeSpan& extent);

v1::Range AbsoluteRange(const TimeSpan& span);

}  // namespace tracectl::gui
