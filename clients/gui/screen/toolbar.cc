#include "clients/gui/screen/toolbar.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/state/keys.h"
#include "present/display_text.h"
#include "util/system/local_zone.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kToolbarTop = 8;
constexpr float kToolButtonsWidth = 7 * 30 + 8;
constexpr float kFollowButtonWidth = 100;

void DrawRunList(Workspace& workspace) {
  if (!ImGui::BeginPopup("runs")) return;
  if (IsKeyPressed(kKeyEscape)) ImGui::CloseCurrentPopup();
  if (ImGui::BeginTable("runs", 4, ImGuiTableFlags_SizingFixedFit)) {
    const auto& runs = workspace.session().runs().runs();
    for (int i = runs.size() - 1; i >= 0; --i) {
      const v1::Run& run = runs[i];
      if (TableRow(i)) workspace.ChooseRun(run.name());
      BoldText(FitToWidth(EscapeControls(run.name()), 60));
      ImGui::TableNextColumn();
      Text(run.live() ? "live" : "", CurrentTheme().good);
      ImGui::TableNextColumn();
      DimText(CountOf(static_cast<int64_t>(run.events()), "event"));
      ImGui::TableNextColumn();
      DimText(FormatDateTime(run.modified_ns(), 0, LocalZone()));
    }
    ImGui::EndTable();
  }
  ImGui::EndPopup();
}

void DrawRunChooser(Workspace& workspace, float max_width) {
  const Theme& theme = CurrentTheme();
  const std::string name = OpenedName(workspace);
  const bool has_choice = workspace.session().runs().runs_size() > 1;
  const float text_width = std::min(TextWidth(FontRole::kBold, name), max_width);
  const ImVec2 min = ImGui::GetCursorScreenPos();
  const bool clicked =
      ImGui::InvisibleButton("run", {text_width + (has_choice ? 34 : 16), ImGui::GetFrameHeight()});
  const ImVec2 max = ImGui::GetItemRectMax();
  if (has_choice) {
    if (ImGui::IsItemHovered())
      ImGui::GetWindowDrawList()->AddRectFilled(min, max, theme.hovered, 5);
    DrawIcon(Icon::kChevronDown, {max.x - 14, (min.y + max.y) / 2}, theme.dim_text);
    if (clicked) ImGui::OpenPopup("runs");
  }
  DrawFittedText(FontRole::kBold, {min.x + 8, min.y + 5}, text_width, theme.text, name);
  const std::string& address = workspace.session().address();
  Hint(address.empty() ? name : absl::StrCat(name, " on ", EscapeControls(address)));
  ImGui::SetNextWindowPos({min.x, max.y + 4});
  ImGui::SetNextWindowSizeConstraints({0, 0},
                                      {ImGui::GetWindowWidth(), ImGui::GetWindowHeight() * 0.7F});
  DrawRunList(workspace);
}

void DrawDeviceSwitch(TrackChoices& tracks) {
  ImGui::SameLine(0, 14);
  // In the order of v1::Device.
  if (const auto chosen = Choice({"All", "CPU", "GPU"}, tracks.device()))
    tracks.SetDevice(static_cast<v1::Device>(*chosen));
}

std::string HitsText(const Searcher& searcher) {
  const std::optional<uint64_t> total = searcher.total();
  if (!searcher.status().ok()) return searcher.active() ? "failed" : "bad pattern";
  if (!total) return "";
  if (*total == 0) return "no hits";
  if (searcher.position() == 0) return CountOf(static_cast<int64_t>(*total), "hit");
  return absl::StrCat(FormatCount(static_cast<int64_t>(searcher.position())), " of ",
                      FormatCount(static_cast<int64_t>(*total)));
}

void DrawSearch(Searcher& searcher, float width, bool focus) {
  const Theme& theme = CurrentTheme();
  const ImVec2 min = ImGui::GetCursorScreenPos();
  const std::string hits = HitsText(searcher);
  std::string text = searcher.text();
  if (focus) ImGui::SetKeyboardFocusHere();
  if (TextField(
          searcher.regex() ? "Search by regular expression  /" : "Search names and categories  /",
          Icon::kSearch, width, &text, TextWidth(FontRole::kSmall, hits) + 8)) {
    searcher.SetText(text);
  }
  // Enter leaves the field, so that the keys move the view again. Further Enters step on.
  if (ImGui::IsItemDeactivated() && IsKeyPressed(kKeyEnter) && ImGui::GetIO().WantTextInput) {
    searcher.Step(ImGui::GetIO().KeyShift ? -1 : 1);
  }
  if (!searcher.status().ok()) Hint(EscapeControls(searcher.status().message()));
  DrawFittedText(FontRole::kSmall, {min.x, min.y + 6}, width - 10,
                 searcher.total().value_or(0) > 0 ? theme.dim_text : theme.warning, hits, 1);
  ImGui::SetCursorScreenPos({min.x + width + 4, min.y});
  {
    const ScopedFont mono(FontRole::kMono);
    if (Button(".*", searcher.regex())) searcher.SetRegex(!searcher.regex());
  }
  Hint("Search by regular expression", "Alt+R");
  if (searcher.total().value_or(0) == 0) return;
  ImGui::SameLine(0, 4);
  if (IconButton(Icon::kChevronUp, "Previous hit", "Shift+Enter")) searcher.Step(-1);
  ImGui::SameLine(0, 0);
  if (IconButton(Icon::kChevronDown, "Next hit", "Enter")) searcher.Step(1);
}

void DrawFollowButton(Workspace& workspace) {
  const bool paused = workspace.view().camera.mode() == Camera::Mode::kFree;
  const bool lost = !workspace.session().status().ok();
  const ImU32 color = lost     ? CurrentTheme().error
                      : paused ? CurrentTheme().warning
                               : CurrentTheme().good;
  const ImVec2 min = ImGui::GetCursorScreenPos();
  if (ImGui::InvisibleButton("follow", {kFollowButtonWidth - 10, ImGui::GetFrameHeight()})) {
    ToggleFollow(workspace);
  }
  const ImVec2 max = ImGui::GetItemRectMax();
  ImDrawList* list = ImGui::GetWindowDrawList();
  list->AddRectFilled(
      min, max, Mix(CurrentTheme().surface, color, ImGui::IsItemHovered() ? 0.25F : 0.15F), 14);
  const char* label = lost ? "Offline" : paused ? "Paused" : "Live";
  const float left = min.x + (max.x - min.x - TextWidth(FontRole::kBold, label) - 14) / 2;
  list->AddCircleFilled({left + 3.5F, (min.y + max.y) / 2}, 3.5F, color);
  DrawText(FontRole::kBold, {left + 14, min.y + 5}, color, label);
  Hint(workspace.view().camera.mode() == Camera::Mode::kFollow ? "Stop following"
                                                               : "Follow the newest events",
       "L");
}

void DrawToolButtons(Workspace& workspace, Requests* requests) {
  ViewState& view = workspace.view();
  const auto button = [](Icon icon, const char* hint, const char* key, bool on = false) {
    const bool clicked = IconButton(icon, hint, key, on);
    ImGui::SameLine(0, 2);
    return clicked;
  };
  if (button(Icon::kFit, "Show everything", "F")) view.camera.ShowWhole();
  if (button(Icon::kFlow, "All flow arrows", "X", view.all_flows)) view.all_flows = !view.all_flows;
  if (button(Icon::kClock, "Wall time", "T", view.wall_time)) ToggleWallTime(workspace);
  if (button(Icon::kLink, "Copy a command that opens this view", "Ctrl+C"))
    CopyViewCommand(workspace);
  if (button(Icon::kFolder, "Open a file or a daemon", "Ctrl+O")) requests->show_open = true;
  if (button(Icon::kTheme, "Dark or light", "Shift+T")) ToggleTheme();
  if (button(Icon::kHelp, "Keys and mouse", "?")) requests->show_help = true;
}

}  // namespace

std::string OpenedName(const Workspace& workspace) {
  const auto& runs = workspace.session().runs().runs();
  if (!workspace.filter().runs().empty()) {
    return EscapeControls(absl::StrJoin(workspace.filter().runs(), ", "));
  }
  return runs.size() == 1 ? EscapeControls(runs[0].name()) : "tracectl";
}

void DrawToolbar(Workspace& workspace, Requests* requests) {
  const float width = ImGui::GetWindowWidth();
  ImGui::GetWindowDrawList()->AddRectFilled({0, kToolbarHeight - 1}, {width, kToolbarHeight},
                                            CurrentTheme().border);
  const bool live = workspace.catalog().live;
  const float right = width - kToolButtonsWidth - (live ? kFollowButtonWidth : 0);
  ImGui::SetCursorScreenPos({4, kToolbarTop});
  DrawRunChooser(workspace, std::max(40.0F, (right - 400) / 2));
  if (workspace.catalog().extent) {
    DrawDeviceSwitch(workspace.view().tracks);
    ImGui::SameLine(0, 14);
    const float room = right - ImGui::GetCursorScreenPos().x - 106;
    DrawSearch(workspace.searcher(), std::clamp(room, 70.0F, 400.0F), requests->focus_search);
  }
  requests->focus_search = false;
  ImGui::SetCursorScreenPos({right, kToolbarTop});
  if (live) DrawFollowButton(workspace);
  ImGui::SetCursorScreenPos({width - kToolButtonsWidth, kToolbarTop});
  DrawToolButtons(workspace, requests);
  ImGui::NewLine();
}

void DrawTrackFilter(Workspace& workspace, float top, float width, Requests* requests) {
  TrackChoices& tracks = workspace.view().tracks;
  const bool has_ranks = workspace.catalog().tree->ranks().size() > 1;
  const float field_width = width - (has_ranks ? 46 : 16);
  std::string text = tracks.filter();
  ImGui::SetCursorScreenPos({8, top + 8});
  if (std::exchange(requests->focus_track_filter, false)) ImGui::SetKeyboardFocusHere();
  if (TextField(has_ranks ? "Filter tracks or ranks" : "Filter tracks", Icon::kFilter, field_width,
                &text)) {
    tracks.SetFilter(text);
  }
  if (!has_ranks) return;
  ImGui::SetCursorScreenPos({field_width + 12, top + 8});
  if (IconButton(Icon::kGrid, "Go to a rank", "G")) requests->show_ranks = true;
}

}  // namespace tracectl::gui
