#pragma once

#include <span>

#include "clients/gui/draw/canvas.h"
#include "clients/gui/layout/ticks.h"

namespace tracectl::gui {

inline constexpr float kRulerHeight = 26;

// Draws the ruler just above the tracks, and left of it the groups that the top row lies in.
void DrawRuler(Canvas& canvas, std::span<const Tick> ticks);

}  // namespace tracectl::gui
