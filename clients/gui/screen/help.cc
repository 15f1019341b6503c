#include "clients/gui/screen/help.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/state/keys.h"

namespace tracectl::gui {
namespace {

struct HelpLine {
  // Separated by commas. Null for a heading.
  const char* keys;
  const char* meaning;
};

constexpr HelpLine kLeftHelp[] = {
    {nullptr, "Move"},
    {"W,S", "Zoom in and out at the pointer"},
    {"Ctrl+wheel", "Zoom at the pointer"},
    {"A,D,Drag", "Pan"},
    {"Wheel,PgUp,PgDn", "Scroll"},
    {"F", "Show everything"},
    {"L", "Follow the newest events"},
    {"P", "Next profiled window"},
    {"G", "Go to a rank or a host"},
    {nullptr, "Tracks"},
    {"Right-click", "A menu for the event and its track"},
    {"C,E", "Collapse or expand all"},
    {"Ctrl+Shift+F", "Filter tracks: words, or 0-3,8"},
    {"X", "All flow arrows in view"},
    {"T", "Relative or wall time"},
    {"Shift+T", "Dark or light"},
};

constexpr HelpLine kRightHelp[] = {
    {nullptr, "Inspect"},
    {"Click", "Duration, args and arrows"},
    {"Double-click,Z", "Focus on the event"},
    {"[,]", "To the start or the end of an arrow"},
    {"Alt+←,Alt+→", "The event selected before or after"},
    {"I", "List the instances of its name"},
    {"N,Shift+N", "Next or previous instance or row"},
    {"Shift+drag", "Totals and flame graph of an area"},
    {"M", "Measure the selected event"},
    {"/", "Search names and categories"},
    {"Alt+R", "Search by regular expression"},
    {"Enter,Shift+Enter", "Next or previous hit"},
    {"Esc", "Clear the selection, then the search"},
    {nullptr, "Window"},
    {"1,2,3,…", "Open or close a panel"},
    {"Ctrl+C", "Copy a command for this view"},
    {"Ctrl+O", "Open a file or a daemon"},
    {"Ctrl+Q", "Quit"},
    {"?", "This help"},
};

void DrawHelpColumn(std::span<const HelpLine> lines) {
  ImGui::BeginGroup();
  for (const auto& [keys, meaning] : lines) {
    if (keys == nullptr) {
      if (meaning != lines.front().meaning) ImGui::Spacing();
      BoldText(meaning);
      continue;
    }
    for (const absl::string_view key : absl::StrSplit(keys, ',')) {
      KeyCap(key);
      ImGui::SameLine(0, 4);
    }
    ImGui::SameLine(156);
    DimText(meaning);
  }
  ImGui::EndGroup();
}

}  // namespace

void DrawHelp() {
  constexpr float kTwoColumnsWidth = 900;
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {8, 7});
  DrawHelpColumn(kLeftHelp);
  // In a narrower window it is one column, which scrolls.
  ImGui::GetIO().DisplaySize.x >= kTwoColumnsWidth ? ImGui::SameLine(0, 40) : ImGui::Spacing();
  const float page = ImGui::GetWindowHeight() * 0.8F;
  for (const auto& [key, px] :
       {std::pair(kKeyDown, 50.0F), {kKeyUp, -50.0F}, {kKeyPageDown, page}, {kKeyPageUp, -page}}) {
    if (IsKeyPressed(key)) ImGui::SetScrollY(std::max(ImGui::GetScrollY() + px, 0.0F));
  }
  DrawHelpColumn(kRightHelp);
  ImGui::PopStyleVar();
}

}  // namespace tracectl::gui
