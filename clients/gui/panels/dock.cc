#include "clients/gui/panels/dock.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kTabBarHeight = 32;
constexpr float kMinPanelHeight = 80;
// What the toolbar and the timeline keep.
constexpr float kMinHeightAbove = 200;

std::string NotDrawnReasons(const Catalog& catalog) {
  std::string reasons;
  for (const auto& [meaning, count] : catalog.not_drawn) {
    absl::StrAppend(&reasons, FormatCount(count), " × ", EscapeControls(meaning), "\n");
  }
  return reasons + "Click for the files and positions.";
}

// At the right of the tabs, as far as there is room.
void DrawCounts(Workspace& workspace) {
  const Catalog& catalog = workspace.catalog();
  std::string counts = CountOf(static_cast<int64_t>(catalog.events), "event");
  if (const size_t ranks = catalog.tree->ranks().size(); ranks > 1) {
    absl::StrAppend(&counts, "  ·  ", ranks, " ranks");
  }
  if (workspace.flows().too_many()) counts = "Zoom in to see arrows  ·  " + counts;
  int64_t missing = 0;
  for (const auto& [reason, count] : catalog.not_drawn) missing += count;
  const std::string not_drawn = missing == 0 ? "" : FormatCount(missing) + " not drawn";
  const float width =
      TextWidth(FontRole::kRegular, counts + not_drawn) + (not_drawn.empty() ? 12 : 34);
  ImGui::SameLine();
  if (ImGui::GetContentRegionAvail().x < width) return;
  ImGui::SameLine(ImGui::GetWindowWidth() - width);
  ImGui::AlignTextToFramePadding();
  Text(counts, CurrentTheme().faint_text);
  if (not_drawn.empty()) return;
  ImGui::SameLine();
  if (FlatButton(not_drawn, false, CurrentTheme().warning)) workspace.view().panel = kFilesPanel;
  if (ImGui::IsItemHovered()) Hint(NotDrawnReasons(catalog));
}

}  // namespace

float Dock::Height(const Workspace& workspace, float window_height) const {
  if (workspace.view().panel.empty()) return kTabBarHeight;
  const float room = window_height - kMinHeightAbove - kTabBarHeight;
  return kTabBarHeight + std::round(std::max(kMinPanelHeight, std::min(panel_height_, room)));
}

void Dock::Draw(Workspace& workspace, float top) {
  const ImVec2 window = ImGui::GetWindowSize();
  ImGui::GetWindowDrawList()->AddRectFilled({0, top}, {window.x, top + 1}, CurrentTheme().border);
  const bool has_room = window.y - top > kTabBarHeight;
  if (has_room) Resize(top);
  if (const auto follow_up = std::exchange(workspace.view().follow_up, std::nullopt)) {
    for (const std::unique_ptr<Panel>& panel : panels_) {
      if (panel->Take(workspace, *follow_up)) workspace.view().panel = panel->title();
    }
  }
  DrawTabs(workspace, top);
  for (const std::unique_ptr<Panel>& panel : panels_) {
    if (!has_room || workspace.view().panel != panel->title()) continue;
    ImGui::SetCursorScreenPos({14, top + kTabBarHeight + 6});
    if (ImGui::BeginChild(panel->title(), {window.x - 22, window.y - top - kTabBarHeight - 10})) {
      panel->Draw(workspace);
    }
    ImGui::EndChild();
    break;
  }
}

void Dock::DrawTabs(Workspace& workspace, float top) {
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {9, 3});
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {2, 0});
  ImGui::SetCursorScreenPos({6, top + 4});
  for (size_t i = 0; i < panels_.size(); ++i) {
    if (i > 0) ImGui::SameLine();
    const bool open = workspace.view().panel == panels_[i]->title();
    if (FlatButton(panels_[i]->title(), open)) Toggle(workspace, i);
    if (i < 9) Hint(open ? "Close" : "Open", absl::StrCat(i + 1));
  }
  DrawCounts(workspace);
  ImGui::PopStyleVar(2);
}

void Dock::Resize(float top) {
  ImGui::SetCursorScreenPos({0, top});
  ImGui::InvisibleButton("dock edge", {ImGui::GetWindowWidth(), 4});
  if (ImGui::IsItemHovered() || ImGui::IsItemActive())
    ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeNS);
  if (ImGui::IsItemActive() && ImGui::IsMousePosValid()) {
    panel_height_ = ImGui::GetWindowHeight() - ImGui::GetMousePos().y - kTabBarHeight + 2;
  }
}

void Dock::DrawBanners(Workspace& workspace) {
  for (const std::unique_ptr<Panel>& panel : panels_) {
    ImGui::PushID(panel->title());
    panel->DrawBanner(workspace);
    ImGui::PopID();
  }
}

void Dock::Toggle(Workspace& workspace, size_t index) {
  if (index >= panels_.size()) return;
  std::string& open = workspace.view().panel;
  open = open == panels_[index]->title() ? "" : panels_[index]->title();
}

}  // namespace tracectl::gui
