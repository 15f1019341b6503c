#include "clients/gui/draw/context_menu.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"

namespace tracectl::gui {
namespace {

constexpr char kMenuId[] = "timeline menu";
constexpr float kMenuWidth = 250;

void MenuHeading(absl::string_view text) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  ImGui::Dummy({kMenuWidth, 20});
  DrawFittedText(FontRole::kSmall, {at.x + 8, at.y + 4}, kMenuWidth - 16, CurrentTheme().faint_text,
                 text);
}

void OfferForEvent(Workspace& workspace, const Hover& event, const TrackNode& track) {
  const TimeSpan span = workspace.SpanOnAxis(track, event.spot.start_ns, event.spot.dur_ns);
  MenuHeading(event.name.brief);
  if (MenuLine("Show details")) workspace.Select(event.spot);
  if (MenuLine("List its instances", "I")) {
    workspace.Select(event.spot);
    workspace.view().panel = kInstancesPanel;
  }
  if (span.length_ns() > 0) {
    if (MenuLine("Zoom to it", "Z")) workspace.view().camera.Show(span.Padded(0.1));
    if (MenuLine("Measure its time", "M")) workspace.Measure(span);
  }
  if (MenuLine("Highlight this name")) {
    workspace.searcher().SetRegex(false);
    workspace.searcher().SetText(event.name.full);
  }
  // A viewport cuts long names. The details have them whole.
  constexpr size_t kSurelyWholeBytes = 500;
  if (event.name.full.size() <= kSurelyWholeBytes && MenuLine("Copy the name")) {
    ImGui::SetClipboardText(event.name.full.c_str());
    workspace.Notify("Copied the name");
  }
}

void OfferForRow(Workspace& workspace, const TrackNode& node) {
  TrackChoices& choices = workspace.view().tracks;
  MenuHeading(FullTitle(node));
  if (node.track != nullptr && node.track->kind() == v1::EVENT_KIND_COUNTER &&
      MenuLine("Go to its peak")) {
    workspace.ShowPeak(node);
  }
  if (MenuLine(choices.IsPinned(node) ? "Unpin" : "Pin to the top")) choices.TogglePin(node.path);
  if (!node.rank || workspace.catalog().tree->ranks().size() < 2) return;
  if (MenuLine(absl::StrCat("Show only rank ", *node.rank))) {
    choices.SetFilter(absl::StrCat(*node.rank));
  }
  if (node.track != nullptr && MenuLine("Compare this track across ranks")) {
    choices.SetFilter(node.title);
    choices.SetAllCollapsed(false);
  }
}

void OfferForView(Workspace& workspace) {
  ViewState& view = workspace.view();
  MenuHeading("The view");
  if (view.measured && MenuLine("Zoom to the measured range")) {
    view.camera.Show(view.measured->Padded(0.1));
  }
  if (!view.tracks.filter().empty() && MenuLine("Show all tracks")) view.tracks.SetFilter("");
  if (MenuLine("Show everything", "F")) view.camera.ShowWhole();
  if (MenuLine("Collapse all", "C")) view.tracks.SetAllCollapsed(true);
  if (MenuLine("Expand all", "E")) view.tracks.SetAllCollapsed(false);
}

const Row* RowUnder(const Canvas& canvas, float y) {
  const Pane& pane = y < canvas.pinned.bottom ? canvas.pinned : canvas.scrolling;
  const auto rows = pane.rows->Between(y - pane.ScreenY(0), y - pane.ScreenY(0) + 1);
  return rows.empty() ? nullptr : &rows.front();
}

}  // namespace

void ContextMenu::Draw(const Canvas& canvas) {
  Workspace& workspace = canvas.workspace;
  const float y = ImGui::GetMousePos().y;
  if (ImGui::IsMouseClicked(ImGuiMouseButton_Right) && ImGui::IsWindowHovered() &&
      y >= canvas.pinned.top && y < canvas.scrolling.bottom) {
    const Row* row = RowUnder(canvas, y);
    row_path_ = row != nullptr ? row->node->path : "";
    event_ = canvas.hover;
    ImGui::OpenPopup(kMenuId);
  }
  if (BeginMenu(kMenuId)) {
    const TrackTree& tree = *workspace.catalog().tree;
    const TrackNode* track = event_ ? tree.FindTrack(event_->spot.track_key) : nullptr;
    if (track != nullptr) OfferForEvent(workspace, *event_, *track);
    if (const TrackNode* node = tree.FindPath(row_path_)) OfferForRow(workspace, *node);
    OfferForView(workspace);
    ImGui::EndPopup();
  }
}

}  // namespace tracectl::gui
