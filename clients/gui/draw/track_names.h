#pragma once

#include "clients/gui/draw/canvas.h"

namespace tracectl::gui {

// Where the name of `row` starts.
float NameLeft(const Row& row);

// Draws the column of names left of a pane's tracks. A click there collapses or pins.
void DrawTrackNames(Canvas& canvas, const Pane& pane);

}  // namespace tracectl::gui
