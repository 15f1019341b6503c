#pragma once

#include "imgui.h"

// Debian builds ImGui with 16-bit characters, so it would turn emoji and the rarer Han characters
// into U+FFFD. Here each of those borrows one of the 2,048 surrogates, which no text holds, when it
// is first met. The linker's --wrap sends ImGui's conversions from and to UTF-8 through this file,
// so it works in every widget. Call it only where ImGui may be called.

namespace tracectl::gui {

// The code point that one of ImGui's characters stands for.
char32_t CodePointOf(ImWchar character);

}  // namespace tracectl::gui
