#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "clients/gui/layout/time_axis.h"
#include "clients/gui/state/strip.h"
#include "clients/gui/state/track_tree.h"

namespace tracectl::gui {

// What there is to draw of one lane.
struct LaneContent {
  int64_t OnAxis(int64_t time_ns) const {
    return time_ns + shift_ns + (time_ns < kEarliestDateNs ? undated_shift_ns : 0);
  }

  const TrackNode* node = nullptr;
  // In time order. A part may repeat the last item of the one before it.
  std::vector<StripPart> parts;
  // Added to every time, and also to those that are no dates.
  int64_t shift_ns = 0;
  int64_t undated_shift_ns = 0;
  // Where on the axis open slices and a counter's last value end.
  int64_t end_ns = 0;
};

// The columns [left, right) of a lane, and the longest event that starts in them. It points into
// the strips that it was made from.
struct Box {
  int left = 0;
  int right = 0;
  // How many events it stands for.
  uint32_t count = 1;
  // Whether the event is shorter than a column, and so drawn wider than it is.
  bool tiny = false;
  const Item* item = nullptr;
  const EventName* name = nullptr;
  const TrackNode* node = nullptr;
};

// Replaces `boxes` with those of `lane` that are in view, from left to right. They never overlap.
// Every event is under some box, however short it is, and there is at most one box a column.
void LayOutBoxes(const LaneContent& lane, const TimeAxis& axis, std::vector<Box>* boxes);

// Likewise for several lanes drawn over each other. In each column the shortest visible event wins,
// as it would be the innermost in a call stack; among tiny ones, the longest. Open slices
// lie below all others, and the latest of them on top.
void OverlayBoxes(std::span<const LaneContent> lanes, const TimeAxis& axis,
                  std::vector<Box>* boxes);

// The box at `column`, else the nearest within `slack` columns, else null.
const Box* BoxAt(std::span<const Box> boxes, int column, int slack);

}  // namespace tracectl::gui
