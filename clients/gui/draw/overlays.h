#pragma once

#include "clients/gui/draw/canvas.h"

namespace tracectl::gui {

// What lies over the tracks: the measured range, the selected event's outline, flow arrows, and the
// line at "now".
void DrawOverlays(Canvas& canvas);

}  // namespace tracectl::gui
