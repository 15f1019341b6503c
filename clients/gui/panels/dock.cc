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
constexpr float kUsualPanelShare = 0.36F;
constexpr float kTabPadding = 8;
constexpr float kTabGap = 1;
constexpr float kTabGroupGap = 13;
constexpr float kMoreTabsWidth = 110;
// What the toolbar and the timeline keep.
constexpr float kMinHeightAbove = 200;

std::string NotDrawnReasons(const Catalog& catalog) {
  std::string reasons;
  for (const auto& [meaning, count] : catalog.not_drawn) {
    absl::StrAppend(&reasons, FormatCount(count), " × ", EscapeControls(meaning), "\n");
  }
  return reasons + "Click for the files and positions.";
}

// Empty if all is drawn.
std::string NotDrawnText(const Catalog& catalog) {
  int64_t missing = 0;
  for (const auto& [reason, count] : catalog.not_drawn) missing += count;
  return missing == 0 ? "" : FormatCount(missing) + " not drawn";
}

float TabWidth(absl::string_view text) {
  return text.empty() ? 0 : std::ceil(TextWidth(FontRole::kRegular, text)) + 2 * kTabPadding;
}

float GapBeforeTab(size_t index) {
  return PanelKinds()[index].starts_group ? kTabGroupGap : kTabGap;
}

// After the tabs and left of `right`, if there is room.
void DrawCounts(const Workspace& workspace, float right) {
  const Catalog& catalog = workspace.catalog();
  std::string counts = CountOf(static_cast<int64_t>(catalog.events), "event");
  if (catalog.ranks > 1) {
    const size_t shown = catalog.tree->ranks().size();
    absl::StrAppend(&counts, "  ·  ",
                    shown < catalog.ranks ? absl::StrCat("from ", shown, " of ") : "",
                    catalog.ranks, " ranks");
  }
  if (workspace.flows().too_many()) counts = "Zoom in to see arrows";
  const float left = right - TextWidth(FontRole::kRegular, counts);
  if (left < ImGui::GetItemRectMax().x + 8) return;
  DrawText(FontRole::kRegular, {left, ImGui::GetItemRectMin().y + ImGui::GetStyle().FramePadding.y},
           CurrentTheme().faint_text, counts);
}

}  // namespace

float Dock::Height(const Workspace& workspace, float window_height) const {
  if (workspace.view().panel.empty()) return kTabBarHeight;
  const float room = window_height - kMinHeightAbove - kTabBarHeight;
  const float wanted = panel_height_.value_or(kUsualPanelShare * window_height);
  return kTabBarHeight + std::round(std::max(kMinPanelHeight, std::min(wanted, room)));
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
    // The scroll bar of a long table stays easy to grab.
    ImGui::PushStyleVar(ImGuiStyleVar_GrabMinSize, 26);
    if (ImGui::BeginChild(panel->title(), {window.x - 22, window.y - top - kTabBarHeight - 10})) {
      panel->Draw(workspace);
    }
    ImGui::EndChild();
    ImGui::PopStyleVar();
    break;
  }
}

size_t Dock::TabsThatFit(float room) const {
  size_t before_more = 0;
  for (size_t i = 0; i < panels_.size(); ++i) {
    room -= GapBeforeTab(i) + TabWidth(panels_[i]->title());
    if (room >= kMoreTabsWidth) before_more = i + 1;
  }
  return room >= 0 ? panels_.size() : before_more;
}

void Dock::DrawTabs(Workspace& workspace, float top) {
  const std::string not_drawn = NotDrawnText(workspace.catalog());
  const float right = ImGui::GetWindowWidth() - 6 - TabWidth(not_drawn);
  const size_t fitting = TabsThatFit(right - 6);
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {kTabPadding, 3});
  ImGui::SetCursorScreenPos({6, top + 4});
  for (size_t i = 0; i < fitting; ++i) {
    if (PanelKinds()[i].starts_group) {
      const float x = ImGui::GetItemRectMax().x + std::floor(kTabGroupGap / 2);
      ImGui::GetWindowDrawList()->AddRectFilled({x, top + 9}, {x + 1, top + 23},
                                                ImGui::GetColorU32(ImGuiCol_Border));
    }
    if (i > 0) ImGui::SameLine(0, GapBeforeTab(i));
    const bool open = workspace.view().panel == panels_[i]->title();
    if (FlatButton(panels_[i]->title(), open)) Toggle(workspace, i);
    if (!open) Hint(PanelKinds()[i].question, i < 9 ? absl::StrCat(i + 1) : "");
  }
  if (fitting < panels_.size()) DrawMoreTabs(workspace, fitting);
  DrawCounts(workspace, right - 6);
  if (!not_drawn.empty()) {
    ImGui::SetCursorScreenPos({right, top + 4});
    if (FlatButton(not_drawn, false, CurrentTheme().warning)) workspace.view().panel = kFilesPanel;
    if (ImGui::IsItemHovered()) Hint(NotDrawnReasons(workspace.catalog()));
  }
  ImGui::PopStyleVar();
}

void Dock::DrawMoreTabs(Workspace& workspace, size_t first) {
  const std::string open = workspace.view().panel;
  const bool holds_open = std::any_of(panels_.begin() + first, panels_.end(),
                                      [&](const auto& panel) { return open == panel->title(); });
  ImGui::SameLine(0, 6);
  if (!BeginDropDown("more", holds_open ? open : "More", holds_open)) return;
  for (size_t i = first; i < panels_.size(); ++i) {
    if (MenuLine(panels_[i]->title(), "", open == panels_[i]->title())) Toggle(workspace, i);
  }
  ImGui::EndPopup();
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
