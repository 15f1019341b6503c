#pragma once

#include "clients/gui/platform/glyph_atlas.h"
#include "clients/gui/platform/image.h"
#include "imgui.h"

namespace tracectl::gui {

// Draws ImGui's lists on the CPU, so that the program is the same with a GPU, without one, and
// without a display. `scale` is the image's pixels for each of the interface's.
//
// A timeline is nearly all upright rectangles and glyphs, which are filled and copied directly.
// SDL_RenderGeometry's software path takes many times as long over them, and snaps vertices to
// whole pixels, which undoes the smoothing of curves; tests/bench compares the two.
void Rasterize(const ImDrawData& frame, const GlyphAtlas& atlas, float scale, const Image& target);

}  // namespace tracectl::gui
