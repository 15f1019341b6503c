#pragma once

#include "clients/gui/draw/canvas.h"
#include "clients/gui/layout/rows.h"

namespace tracectl::gui {

// Draws the slices, instants or curve of one row, and notes in `canvas` what the pointer is over.
void DrawRowEvents(Canvas& canvas, const Pane& pane, const Row& row);

}  // namespace tracectl::gui
