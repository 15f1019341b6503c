#pragma once

#include "clients/gui/draw/canvas.h"

namespace tracectl::gui {

// Describes the event under the pointer.
void DrawHoverTooltip(const Canvas& canvas, const Hover& hover);

}  // namespace tracectl::gui
