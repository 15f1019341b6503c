#pragma once

#include "imgui.h"

namespace tracectl::gui {

enum class Icon {
  kChevronDown,
  kChevronRight,
  kChevronUp,
  kClock,
  kFilter,
  kFit,
  kFlow,
  kFolder,
  kGrid,
  kHelp,
  kLink,
  kPin,
  kSearch,
  kTheme,
};

// Draws it about 14 pixels wide into the current window. Icons are strokes rather than glyphs, so
// they need no particular font.
void DrawIcon(Icon icon, ImVec2 centre, ImU32 color);

}  // namespace tracectl::gui
