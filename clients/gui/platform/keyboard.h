#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "imgui.h"

// The keyboard of any display, in the current ImGui context. Use these rather than ImGui's own,
// which differ between its versions.

namespace tracectl::gui {

// Tells a new context which of state/keys.h edit text.
void MapKeys();

// `key` is as in state/keys.h.
void SetKey(int key, bool down);
void SetModifiers(bool ctrl, bool shift, bool alt);
void TypeText(absl::string_view text);
// Lets go of every key and every button of the mouse.
void ReleaseAll();

bool IsKeyDown(int key);
bool IsKeyPressed(int key, bool repeat = true);

// Where typed text would go, if the frame that was built last has a text field open.
std::optional<ImVec2> TextCaret();

}  // namespace tracectl::gui
