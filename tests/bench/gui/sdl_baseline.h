#pragma once

#include "clients/gui/platform/glyph_atlas.h"
#include "clients/gui/platform/image.h"
#include "imgui.h"

namespace tracectl::gui {

// The time that SDL_RenderGeometry takes to draw `frame` in software: the usual way to show ImGui
// without a GPU.
double SdlPaintSeconds(const ImDrawData& frame, const GlyphAtlas& atlas, const Image& target);

}  // namespace tracectl::gui
