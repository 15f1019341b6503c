#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "clients/gui/layout/time_axis.h"

namespace tracectl::gui {

// How times are written: counted from `origin_ns`, or as the time of day if there is a `zone`.
struct TimeStyle {
  // To the nanosecond, with no zeros at the end.
  std::string Format(int64_t time_ns) const;

  int64_t origin_ns = 0;
  std::optional<absl::TimeZone> zone;
  // As in TrackNode.
  int64_t undated_shift_ns = 0;
};

struct Tick {
  int64_t time_ns = 0;
  // Empty for a minor tick.
  std::string label;
};

// The ruler's ticks at round times, from the last labelled one before the view, with labels far
// enough apart to read.
std::vector<Tick> LayOutTicks(const TimeAxis& axis, const TimeStyle& style);

}  // namespace tracectl::gui
