#pragma once

#include "clients/gui/draw/canvas.h"

namespace tracectl::gui {

// Draws the column of names left of a pane's tracks. A click there collapses or pins.
void DrawTrackNames(Canvas& canvas, const Pane& pane);

}  // namespace tracectl::gui
