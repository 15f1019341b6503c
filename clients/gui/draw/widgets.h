#pragma once

#include <cfloat>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "clients/gui/draw/icons.h"
#include "clients/gui/draw/theme.h"
#include "imgui.h"
#include "present/display_text.h"

namespace tracectl::gui {

// ImGui's own widgets read "%" and "##" in their text as instructions. These take any text as it
// is, so users' text goes through them, after EscapeControls. Those that can be clicked are told
// apart by their text, so use ImGui::PushID in a loop. A `color` of 0 is that of ordinary text.

void Text(absl::string_view text, ImU32 color = 0);
void DimText(absl::string_view text);
void BoldText(absl::string_view text, ImU32 color = 0);
// Over several lines. A text of many kilobytes is cut.
void WrappedText(absl::string_view text, ImU32 color = 0);
// On one line, cut to the room that is left, and then whole in a tooltip.
void FittedText(absl::string_view text, Cut cut = Cut::kEnd, ImU32 color = 0);
// At the right of a table's cell, as numbers are.
void RightText(absl::string_view text, ImU32 color = 0);
// Shows the message of an error, and nothing if `status` is OK. Returns whether it showed one.
bool ErrorText(const absl::Status& status);

// An event's name as the timeline has it: shortened, after a dot of its colour. It is cut to
// `max_width` and to the room that is left.
void EventNameText(absl::string_view name, FontRole font = FontRole::kRegular,
                   float max_width = FLT_MAX);

// A tooltip for the widget before it.
void Hint(absl::string_view text, absl::string_view key = "");
// The name of a key, on a cap.
void KeyCap(absl::string_view key);

// Each returns whether it was clicked.
bool Link(absl::string_view text, ImU32 color = 0);
bool IconButton(Icon icon, absl::string_view hint, absl::string_view key = "", bool on = false);
bool Button(absl::string_view text, bool on = false);
// For a row of tabs: it has no frame until it is hovered or `on`.
bool FlatButton(absl::string_view text, bool on = false, ImU32 color = 0);
// A button that opens the popup `id` under it. If it returns true, draw into that and call
// ImGui::EndPopup.
bool BeginDropDown(const char* id, absl::string_view text, bool on = false);

// As ImGui::BeginPopup, for a menu that Escape closes.
bool BeginMenu(const char* id);
// A line of a menu or a drop-down, which a click closes.
bool MenuLine(absl::string_view text, absl::string_view key = "", bool on = false);

// Joined buttons, of which the one at `chosen` is on. Returns the index of the one clicked.
std::optional<int> Choice(absl::Span<const std::string> texts, int chosen);

// Starts a table's row, in its first cell, and returns whether it was clicked.
bool TableRow(int index, bool current = false);

// Is called in each frame in which a field has the keyboard. With one, Tab stays in the field.
using TextFieldHook = std::function<void(ImGuiInputTextCallbackData&)>;

// A field with an icon at its left and `right_margin` kept free. Returns whether `text` changed.
bool TextField(const char* hint, Icon icon, float width, std::string* text, float right_margin = 0,
               const TextFieldHook& hook = {});

// Several lines of fixed-width text, which fill the rest of the window.
void CodeField(std::string* text);

// Whether the keys are going into a text field or a popup.
bool KeysAreTaken();

// A line across the window, under the toolbar. Returns whether its `action` was clicked.
bool Banner(ImU32 color, absl::string_view message, absl::string_view action = "");

}  // namespace tracectl::gui
