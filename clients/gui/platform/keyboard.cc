#include "clients/gui/platform/keyboard.h"

#include <algorithm>
#include <utility>

#include "clients/gui/state/keys.h"
#include "imgui.h"
#include "imgui_internal.h"

namespace tracectl::gui {
namespace {

constexpr std::pair<int, ImGuiKey> kEditingKeys[] = {
    {kKeyTab, ImGuiKey_Tab},
    {kKeyLeft, ImGuiKey_LeftArrow},
    {kKeyRight, ImGuiKey_RightArrow},
    {kKeyUp, ImGuiKey_UpArrow},
    {kKeyDown, ImGuiKey_DownArrow},
    {kKeyPageUp, ImGuiKey_PageUp},
    {kKeyPageDown, ImGuiKey_PageDown},
    {kKeyHome, ImGuiKey_Home},
    {kKeyEnd, ImGuiKey_End},
    {kKeyInsert, ImGuiKey_Insert},
    {kKeyDelete, ImGuiKey_Delete},
    {kKeyBackspace, ImGuiKey_Backspace},
    {' ', ImGuiKey_Space},
    {kKeyEnter, ImGuiKey_Enter},
    {kKeyEscape, ImGuiKey_Escape},
    {'a', ImGuiKey_A},
    {'c', ImGuiKey_C},
    {'v', ImGuiKey_V},
    {'x', ImGuiKey_X},
    {'y', ImGuiKey_Y},
    {'z', ImGuiKey_Z},
};

}  // namespace

void MapKeys() {
  for (const auto& [key, imgui] : kEditingKeys) ImGui::GetIO().KeyMap[imgui] = key;
#if IMGUI_VERSION_NUM >= 18700
  // Left to find this out, ImGui would ignore Shift and Ctrl until another key was pressed.
  ImGui::GetIO().BackendUsingLegacyKeyArrays = 1;
#endif
}

void SetKey(int key, bool down) { ImGui::GetIO().KeysDown[key] = down; }

void SetModifiers(bool ctrl, bool shift, bool alt) {
  ImGuiIO& io = ImGui::GetIO();
  io.KeyCtrl = ctrl;
  io.KeyShift = shift;
  io.KeyAlt = alt;
}

// ImGui's own way to do this would not go through wide_characters.h.
void TypeText(absl::string_view text) {
  while (!text.empty() && text.front() != '\0') {
    unsigned character = 0;
    text.remove_prefix(ImTextCharFromUtf8(&character, text.data(), text.data() + text.size()));
    ImGui::GetIO().AddInputCharacter(character);
  }
}

void ReleaseAll() {
  std::ranges::fill(ImGui::GetIO().KeysDown, false);
  std::ranges::fill(ImGui::GetIO().MouseDown, false);
  SetModifiers(false, false, false);
}

bool IsKeyDown(int key) { return ImGui::IsKeyDown(static_cast<ImGuiKey>(key)); }

bool IsKeyPressed(int key, bool repeat) {
  return ImGui::IsKeyPressed(static_cast<ImGuiKey>(key), repeat);
}

std::optional<ImVec2> TextCaret() {
  const ImGuiContext& context = *ImGui::GetCurrentContext();
  if (context.WantTextInputNextFrame != 1) return std::nullopt;
#if IMGUI_VERSION_NUM < 18700
  return context.PlatformImePos;
#else
  return context.PlatformImeData.InputPos;
#endif
}

}  // namespace tracectl::gui
