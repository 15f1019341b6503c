#pragma once

#include <cfloat>

#include "absl/strings/string_view.h"
#include "clients/gui/draw/theme.h"
#include "imgui.h"

namespace tracectl::gui {

// One line of text, drawn straight into the current window.

// Stops measuring once it is past `limit`, and then returns more than that.
float TextWidth(FontRole role, absl::string_view text, float limit = FLT_MAX);

// `position` is the line's top left. Returns its right end.
float DrawText(FontRole role, ImVec2 position, ImU32 color, absl::string_view text);

// Likewise, cut with an ellipsis if it is wider than `width`. `align` is 0 for the left of that
// width, 0.5 for its centre and 1 for its right. The cost follows the width, not the text.
float DrawFittedText(FontRole role, ImVec2 position, float width, ImU32 color,
                     absl::string_view text, float align = 0);

}  // namespace tracectl::gui
