#pragma once

namespace tracectl::gui {

// Draws the table of keys and gestures into the current window.
void DrawHelp();

}  // namespace tracectl::gui
