#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "clients/gui/draw/canvas.h"

namespace tracectl::gui {

// What lies over the tracks: the measured range, the selected event's outline, flow arrows, and the
// line at "now".
void DrawOverlays(Canvas& canvas);

// When the root cause struck, on the axis.
struct VerdictMark {
  int64_t time_ns;
  std::string label;
  ImU32 color;
};
std::optional<VerdictMark> MarkOfVerdict(const Workspace& workspace);

}  // namespace tracectl::gui
