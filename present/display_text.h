#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Makes users' text safe to show on one line. Control characters, line separators and marks that
// reorder text become escapes such as "\n", "\x1b" and "\u202e", and so do invalid bytes.
std::string EscapeControls(absl::string_view text);

// Likewise, but keeps newlines.
std::string EscapeControlsInLines(absl::string_view text);

// How many terminal columns escaped text takes: two for a CJK character, none for an accent.
int DisplayWidth(absl::string_view text);

// Which end of a text is given up when it does not fit.
enum class Cut { kEnd, kStart };

// Returns escaped text in at most `columns`, with an ellipsis where it was cut.
std::string FitToWidth(absl::string_view text, int columns, Cut cut = Cut::kEnd);

}  // namespace tracectl
