#include "clients/gui/draw/widgets.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/state/event_name.h"
#include "clients/gui/state/keys.h"
#include "imgui_stdlib.h"
#include "present/display_text.h"
#include "util/text/utf8.h"

namespace tracectl::gui {
namespace {

// One call of ImGui draws at most 16,000 glyphs.
constexpr size_t kMaxShownBytes = 6000;

bool InvisibleButtonNamed(absl::string_view name, ImVec2 size) {
  ImGui::PushID(name.begin(), name.end());
  const bool clicked = ImGui::InvisibleButton("button", {std::max(size.x, 1.0F), size.y});
  ImGui::PopID();
  return clicked;
}

ImVec2 ItemCentre() {
  const ImVec2 min = ImGui::GetItemRectMin();
  const ImVec2 max = ImGui::GetItemRectMax();
  return {std::floor((min.x + max.x) / 2), std::floor((min.y + max.y) / 2)};
}

// Draws the frame of the button before it, and returns the colour for its content.
ImU32 DrawButtonFrame(bool on) {
  const Theme& theme = CurrentTheme();
  const bool hovered = ImGui::IsItemHovered();
  if (on || hovered) {
    ImGui::GetWindowDrawList()->AddRectFilled(
        ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
        on ? Mix(theme.surface, theme.accent, hovered ? 0.26F : 0.17F) : theme.hovered,
        ImGui::GetStyle().FrameRounding);
  }
  return on ? theme.accent : hovered ? theme.text : theme.dim_text;
}

// In the current font, and with `right_margin` kept free after its text.
bool FramedButton(absl::string_view text, bool on, ImDrawFlags corners, float right_margin = 0) {
  const Theme& theme = CurrentTheme();
  const ImGuiStyle& style = ImGui::GetStyle();
  const float width = ImGui::CalcTextSize(text.begin(), text.end()).x + 2 * style.FramePadding.x;
  const bool clicked = InvisibleButtonNamed(text, {width + right_margin, ImGui::GetFrameHeight()});
  const ImVec2 min = ImGui::GetItemRectMin();
  const ImVec2 max = ImGui::GetItemRectMax();
  const ImU32 fill = ImGui::IsItemHovered() ? theme.hovered : theme.control;
  ImDrawList* list = ImGui::GetWindowDrawList();
  list->AddRectFilled(min, max, on ? Mix(fill, theme.accent, 0.2F) : fill, style.FrameRounding,
                      corners);
  list->AddRect(min, max, ImGui::GetColorU32(ImGuiCol_Border), style.FrameRounding, corners);
  list->AddText({min.x + style.FramePadding.x, min.y + style.FramePadding.y},
                ImGui::GetColorU32(on ? theme.accent : theme.text), text.begin(), text.end());
  return clicked;
}

// As much of the end of `text` as fits `width` after an ellipsis.
std::string EndOf(FontRole font, absl::string_view text, float width) {
  std::string end;
  for (int columns = static_cast<int>(width / 5); columns > 0; columns -= 1 + columns / 30) {
    end = FitToWidth(text, columns, Cut::kStart);
    // Before a path, two dots would look like a parent folder.
    if (end != text && end.starts_with("..")) end.replace(0, 2, "…");
    if (TextWidth(font, end) <= width) break;
  }
  return end;
}

// Draws `text` from `indent` on, as one widget of at most `room`. Returns where that starts.
ImVec2 FittedItem(FontRole font, absl::string_view text, Cut cut, ImU32 color, float indent,
                  float room) {
  const float width = TextWidth(font, text, room - indent);
  const bool fits = width <= room - indent;
  // An empty text takes the baseline that AlignTextToFramePadding has set.
  ImGui::TextUnformatted("");
  const ImVec2 at = ImGui::GetItemRectMin();
  ImGui::SameLine(0, 0);
  ImGui::Dummy({fits ? std::ceil(indent + width) : room,
                ImGui::GetItemRectMax().y - ImGui::GetCursorScreenPos().y});
  DrawFittedText(font, {at.x + indent, at.y}, room - indent,
                 color != 0 ? color : CurrentTheme().text,
                 fits || cut == Cut::kEnd ? text : EndOf(font, text, room - indent));
  if (!fits) Hint(text);
  return at;
}

}  // namespace

void Text(absl::string_view text, ImU32 color) {
  const absl::string_view prefix = Utf8Prefix(text, kMaxShownBytes);
  const std::string shown = absl::StrCat(prefix, prefix.size() < text.size() ? "…" : "");
  ImGui::PushStyleColor(ImGuiCol_Text, color != 0 ? color : CurrentTheme().text);
  ImGui::TextUnformatted(shown.c_str());
  ImGui::PopStyleColor();
}

void DimText(absl::string_view text) { Text(text, CurrentTheme().dim_text); }

void BoldText(absl::string_view text, ImU32 color) {
  const ScopedFont bold(FontRole::kBold);
  Text(text, color);
}

void WrappedText(absl::string_view text, ImU32 color) {
  ImGui::PushTextWrapPos(ImGui::GetCursorPosX() +
                         std::max(ImGui::GetContentRegionAvail().x, 40.0F));
  Text(text, color);
  ImGui::PopTextWrapPos();
}

void FittedText(absl::string_view text, Cut cut, ImU32 color) {
  FittedItem(FontRole::kRegular, text, cut, color, 0, ImGui::GetContentRegionAvail().x);
}

void RightText(absl::string_view text, ImU32 color) {
  const float spare = ImGui::GetContentRegionAvail().x - TextWidth(FontRole::kRegular, text);
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + std::max(0.0F, std::floor(spare)));
  Text(text, color);
}

bool ErrorText(const absl::Status& status) {
  if (!status.ok()) WrappedText(EscapeControls(status.message()), CurrentTheme().error);
  return !status.ok();
}

void EventNameText(absl::string_view name, FontRole font, float max_width) {
  const EventName shown = EventName::Of(name, "");
  // A Python frame ends with its function, and autograd's slices with their operator.
  const bool ends_tell =
      absl::StrContains(shown.brief, ".py") || absl::StrContains(shown.brief, ": ");
  const Cut cut = ends_tell ? Cut::kStart : Cut::kEnd;
  const ImVec2 at = FittedItem(font, shown.brief, cut, 0, 17,
                               std::min(max_width, ImGui::GetContentRegionAvail().x));
  const float middle = at.y + ImGui::GetTextLineHeight() / 2;
  ImGui::GetWindowDrawList()->AddRectFilled({at.x, middle - 5}, {at.x + 10, middle + 5},
                                            CurrentTheme().EventColor(shown.color_seed), 3);
}

void Hint(absl::string_view text, absl::string_view key) {
  if (!ImGui::IsItemHovered() || ImGui::IsAnyMouseDown()) return;
  const ScopedFont regular(FontRole::kRegular);
  // Clear of the line that is pointed at, and inside the window.
  const ImVec2 window = ImGui::GetIO().DisplaySize;
  const ImVec2 pointer = ImGui::GetMousePos();
  const bool above = pointer.y > window.y * 0.7F;
  ImGui::SetNextWindowPos({pointer.x, pointer.y + (above ? -18 : 24)}, ImGuiCond_Always,
                          ImVec2(pointer.x / window.x, above));
  ImGui::BeginTooltip();
  ImGui::PushTextWrapPos(560);
  Text(text);
  ImGui::PopTextWrapPos();
  if (!key.empty()) {
    ImGui::SameLine();
    KeyCap(key);
  }
  ImGui::EndTooltip();
}

void KeyCap(absl::string_view key) {
  const Theme& theme = CurrentTheme();
  const float width = std::max(20.0F, std::ceil(TextWidth(FontRole::kSmall, key)) + 12);
  ImGui::Dummy({width, ImGui::GetTextLineHeight()});
  const ImVec2 min = ImGui::GetItemRectMin();
  ImGui::GetWindowDrawList()->AddRectFilled(min, ImGui::GetItemRectMax(), theme.hovered, 4);
  DrawFittedText(FontRole::kSmall, {min.x, min.y + 1}, width, theme.text, key, 0.5F);
}

bool TableRow(int index, bool current) {
  ImGui::TableNextRow();
  ImGui::TableNextColumn();
  const ImVec2 start = ImGui::GetCursorScreenPos();
  ImGui::PushID(index);
  const bool clicked = ImGui::Selectable(
      "##row", current,
      ImGuiSelectableFlags_SpanAllColumns | ImGuiSelectableFlags_AllowItemOverlap);
  ImGui::PopID();
  ImGui::SetCursorScreenPos(start);
  return clicked;
}

bool Link(absl::string_view text, ImU32 color) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const float width =
      std::min(TextWidth(FontRole::kRegular, text), ImGui::GetContentRegionAvail().x);
  const bool clicked = InvisibleButtonNamed(text, {width, ImGui::GetTextLineHeight()});
  if (color == 0) color = CurrentTheme().accent;
  const float right = DrawFittedText(FontRole::kRegular, at, width, color, text);
  if (ImGui::IsItemHovered()) {
    ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
    const float y = ImGui::GetItemRectMax().y;
    ImGui::GetWindowDrawList()->AddRectFilled({at.x, y - 2}, {right, y - 1}, color);
  }
  return clicked;
}

bool IconButton(Icon icon, absl::string_view hint, absl::string_view key, bool on) {
  const bool clicked =
      InvisibleButtonNamed(hint, {ImGui::GetFrameHeight(), ImGui::GetFrameHeight()});
  DrawIcon(icon, ItemCentre(), DrawButtonFrame(on));
  Hint(hint, key);
  return clicked;
}

bool Button(absl::string_view text, bool on) {
  return FramedButton(text, on, ImDrawFlags_RoundCornersAll);
}

bool BeginDropDown(const char* id, absl::string_view text, bool on) {
  ImGui::PushID(id);
  const bool clicked = FramedButton(text, on, ImDrawFlags_RoundCornersAll, 14);
  ImGui::PopID();
  const ImVec2 max = ImGui::GetItemRectMax();
  DrawIcon(Icon::kChevronDown, {max.x - 13, ItemCentre().y}, CurrentTheme().dim_text);
  if (clicked) ImGui::OpenPopup(id);
  if (!ImGui::IsPopupOpen(id)) return false;
  // It opens to the side that has more room.
  const ImVec2 window = ImGui::GetIO().DisplaySize;
  const ImVec2 min = ImGui::GetItemRectMin();
  const bool upward = min.y > window.y - max.y;
  const bool leftward = min.x > window.x - max.x;
  ImGui::SetNextWindowPos({leftward ? max.x : min.x, upward ? min.y - 4 : max.y + 4},
                          ImGuiCond_Always, ImVec2(leftward, upward));
  ImGui::SetNextWindowSizeConstraints({0, 0}, {(leftward ? max.x : window.x - min.x) - 8,
                                               (upward ? min.y : window.y - max.y) - 12});
  return BeginMenu(id);
}

bool BeginMenu(const char* id) {
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {5, 5});
  const bool open = ImGui::BeginPopup(id, ImGuiWindowFlags_NoMove);
  ImGui::PopStyleVar();
  if (open && IsKeyPressed(kKeyEscape)) ImGui::CloseCurrentPopup();
  return open;
}

bool MenuLine(absl::string_view text, absl::string_view key, bool on) {
  const Theme& theme = CurrentTheme();
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const float text_width = std::min(TextWidth(FontRole::kRegular, text), 560.0F);
  // The menu grows to its widest line, and each line then spans it.
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  ImGui::Dummy({text_width + TextWidth(FontRole::kSmall, key) + 40, 0});
  const float width = ImGui::GetContentRegionAvail().x;
  const bool clicked = InvisibleButtonNamed(text, {width, 24});
  ImGui::PopStyleVar();
  if (ImGui::IsItemHovered())
    ImGui::GetWindowDrawList()->AddRectFilled(at, ImGui::GetItemRectMax(), theme.hovered, 4);
  DrawFittedText(FontRole::kRegular, {at.x + 8, at.y + 3}, text_width,
                 on ? theme.accent : theme.text, text);
  DrawFittedText(FontRole::kSmall, {at.x, at.y + 5}, width - 8, theme.faint_text, key, 1);
  if (clicked) ImGui::CloseCurrentPopup();
  return clicked;
}

std::optional<int> Choice(absl::Span<const std::string> texts, int chosen) {
  std::optional<int> clicked;
  const int last = static_cast<int>(texts.size()) - 1;
  for (int i = 0; i <= last; ++i) {
    if (i > 0) {
      // Neighbours share a border.
      ImGui::SameLine(0, 0);
      ImGui::SetCursorPosX(ImGui::GetCursorPosX() - 1);
    }
    const ImDrawFlags corners = (i == 0 ? ImDrawFlags_RoundCornersLeft : 0) |
                                (i == last ? ImDrawFlags_RoundCornersRight : 0);
    if (FramedButton(texts[i], i == chosen, corners != 0 ? corners : ImDrawFlags_RoundCornersNone))
      clicked = i;
  }
  return clicked;
}

bool FlatButton(absl::string_view text, bool on, ImU32 color) {
  const ImVec2 padding = ImGui::GetStyle().FramePadding;
  const float width = std::ceil(TextWidth(FontRole::kRegular, text)) + 2 * padding.x;
  const bool clicked = InvisibleButtonNamed(text, {width, ImGui::GetFrameHeight()});
  const ImU32 usual = DrawButtonFrame(on);
  const ImVec2 min = ImGui::GetItemRectMin();
  DrawText(FontRole::kRegular, {min.x + padding.x, min.y + padding.y}, color != 0 ? color : usual,
           text);
  return clicked;
}

bool TextField(const char* hint, Icon icon, float width, std::string* text, float right_margin,
               const TextFieldHook& hook) {
  const Theme& theme = CurrentTheme();
  const ImVec2 min = ImGui::GetCursorScreenPos();
  const ImVec2 max(min.x + width, min.y + ImGui::GetFrameHeight());
  const float rounding = ImGui::GetStyle().FrameRounding;
  ImGui::GetWindowDrawList()->AddRectFilled(min, max, theme.control, rounding);
  DrawIcon(icon, {min.x + 15, (min.y + max.y) / 2}, theme.faint_text);
  constexpr float kIconWidth = 20;
  ImGui::SetCursorScreenPos({min.x + kIconWidth, min.y});
  ImGui::SetNextItemWidth(std::max(width - kIconWidth - right_margin, 30.0F));
  ImGui::PushStyleColor(ImGuiCol_FrameBg, 0U);
  ImGui::PushID(static_cast<int>(icon));
  // Escape would otherwise undo the typing as it leaves the field.
  std::string edited = *text;
  const auto call_hook = [](ImGuiInputTextCallbackData* field) {
    (*static_cast<const TextFieldHook*>(field->UserData))(*field);
    return 0;
  };
  const ImGuiInputTextFlags flags =
      hook ? ImGuiInputTextFlags_CallbackAlways | ImGuiInputTextFlags_CallbackCompletion : 0;
  const bool changed = ImGui::InputTextWithHint("##field", hint, &edited, flags, call_hook,
                                                const_cast<TextFieldHook*>(&hook)) &&
                       !IsKeyPressed(kKeyEscape);
  ImGui::PopID();
  ImGui::PopStyleColor();
  if (changed) *text = edited;
  if (ImGui::IsItemActive()) ImGui::GetWindowDrawList()->AddRect(min, max, theme.accent, rounding);
  return changed;
}

void CodeField(std::string* text) {
  const ScopedFont mono(FontRole::kMono);
  std::string edited = *text;
  if (ImGui::InputTextMultiline("##code", &edited, ImGui::GetContentRegionAvail()) &&
      !IsKeyPressed(kKeyEscape)) {
    *text = edited;
  }
}

bool KeysAreTaken() {
  return ImGui::GetIO().WantTextInput || ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
}

bool Banner(ImU32 color, absl::string_view message, absl::string_view action) {
  constexpr float kHeight = 30;
  const Theme& theme = CurrentTheme();
  const ImVec2 min(0, ImGui::GetCursorScreenPos().y);
  const ImVec2 max(ImGui::GetWindowWidth(), min.y + kHeight);
  ImDrawList* list = ImGui::GetWindowDrawList();
  list->AddRectFilled(min, {max.x, max.y - 1}, Mix(theme.surface, color, 0.16F));
  list->AddCircleFilled({17, min.y + kHeight / 2}, 3.5F, color);
  const float room = max.x - 60 - TextWidth(FontRole::kRegular, action);
  const float right =
      DrawFittedText(FontRole::kRegular, {30, min.y + 6}, room, theme.text, message);
  ImGui::SetCursorScreenPos(min);
  ImGui::Dummy({right, kHeight});
  if (TextWidth(FontRole::kRegular, message) > room) Hint(message);
  ImGui::SetCursorScreenPos({right + 14, min.y + 6});
  const bool clicked = !action.empty() && Link(action);
  ImGui::SetCursorScreenPos({0, max.y});
  return clicked;
}

}  // namespace tracectl::gui
