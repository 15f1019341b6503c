#include "clients/gui/draw/timeline_pointer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "clients/gui/draw/ruler.h"

namespace tracectl::gui {
namespace {

constexpr float kDragThresholdPx = 4;
constexpr double kZoomPerNotch = 1.45;
constexpr float kScrollPerNotchPx = 66;
constexpr float kPanPerNotchPx = 110;

// Drops the digits that a pointer cannot have meant.
int64_t RoundToPixel(int64_t time_ns, int64_t origin_ns, const TimeAxis& axis) {
  int64_t unit_ns = 1;
  while (unit_ns * 10 <= axis.LengthOf(1)) unit_ns *= 10;
  return time_ns - (time_ns - origin_ns) % unit_ns;
}

void HandleWheel(ViewState& view, const TimeAxis& axis, float top) {
  const ImGuiIO& io = ImGui::GetIO();
  const float notches = std::clamp(io.MouseWheel, -30.0F, 30.0F);
  const float sideways = io.MouseWheelH + (io.KeyShift ? notches : 0);
  if (sideways != 0) view.camera.Pan(axis.LengthOf(-sideways * kPanPerNotchPx));
  if (notches == 0 || io.KeyShift) return;
  if (io.KeyCtrl) {
    view.camera.ZoomAt(std::clamp(axis.FractionAt(io.MousePos.x), 0.0, 1.0),
                       std::pow(kZoomPerNotch, -notches));
    return;
  }
  const bool in_pinned =
      io.MousePos.y < top + view.pinned_scroll.pane() && view.pinned_scroll.limit() > 0;
  (in_pinned ? view.pinned_scroll : view.scroll).ScrollBy(-notches * kScrollPerNotchPx);
}

}  // namespace

void TimelinePointer::Handle(Workspace& workspace, const TimeAxis& axis, float top, float bottom,
                             const std::optional<Hover>& hover) {
  const ImGuiIO& io = ImGui::GetIO();
  if (ImGui::IsWindowHovered() && io.MousePos.y < bottom) HandleWheel(workspace.view(), axis, top);
  // By the second click, the details may have opened under the pointer.
  const bool double_click = ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
  if (double_click && last_click_selected_) workspace.Focus();
  if (ImGui::IsMouseClicked(ImGuiMouseButton_Left)) last_click_selected_ = false;

  ImGui::SetCursorScreenPos({axis.left(), top - kRulerHeight});
  ImGui::InvisibleButton("tracks", {axis.width(), bottom - top + kRulerHeight});

  const bool second_click = io.MouseClickedLastCount[ImGuiMouseButton_Left] > 1;
  if (ImGui::IsItemActivated()) Press(workspace, axis, top);
  const bool held = ImGui::IsItemActive() || ImGui::IsItemDeactivated();
  // ImGui's own measure misses a move that comes in the same frame as the release.
  const ImVec2 moved = ImGui::GetMouseDragDelta(ImGuiMouseButton_Left, 0);
  dragged_ = held && (dragged_ || std::hypot(moved.x, moved.y) > kDragThresholdPx);
  if (dragged_) Drag(workspace, axis, top);
  if (ImGui::IsItemDeactivated() && (dragged_ || !second_click)) Release(workspace, hover);
  resting_.reset();
  if (ImGui::IsItemHovered() && !dragged_ && io.MousePos.y >= top) resting_ = io.MousePos;
}

void TimelinePointer::Press(Workspace& workspace, const TimeAxis& axis, float top) {
  gesture_ = ImGui::GetIO().KeyShift ? Gesture::kMeasureTracks : Gesture::kPan;
  if (ImGui::GetMousePos().y < top) gesture_ = Gesture::kMeasureAll;
  anchor_ns_ = axis.TimeAt(ImGui::GetMousePos().x);
  anchor_scroll_ = workspace.view().scroll.position();
}

void TimelinePointer::Drag(Workspace& workspace, const TimeAxis& axis, float top) {
  const ImGuiIO& io = ImGui::GetIO();
  if (!ImGui::IsMousePosValid()) return;
  ViewState& view = workspace.view();
  if (gesture_ != Gesture::kPan) {
    ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
    const float x = std::clamp(io.MousePos.x, axis.left(), axis.right());
    const int64_t origin_ns = workspace.time_style().origin_ns;
    view.measured = TimeSpan::Between(RoundToPixel(anchor_ns_, origin_ns, axis),
                                      RoundToPixel(axis.TimeAt(x), origin_ns, axis));
    view.measured_tracks.clear();
    if (gesture_ == Gesture::kMeasureAll) return;
    // The press stays on its row while the wheel scrolls.
    const float pressed = io.MouseClickedPos[ImGuiMouseButton_Left].y - top;
    const float split = view.pinned_scroll.pane();
    const float scrolled = pressed < split ? 0 : view.scroll.position() - anchor_scroll_;
    const float y = io.MousePos.y - top;
    const auto add_rows = [&](const RowList& rows, float from, float to) {
      for (const Row& row : rows.Between(std::min(from, to), std::max(from, to) + 1)) {
        if (row.node->track != nullptr || row.collapsed)
          view.measured_tracks.insert(row.node->path);
      }
    };
    if (const float offset = view.pinned_scroll.position(); std::min(pressed, y) < split) {
      add_rows(workspace.rows().pinned, std::min(pressed, split - 1) + offset,
               std::min(y, split - 1) + offset);
    }
    if (const float offset = view.scroll.position() - split; std::max(pressed, y) >= split) {
      add_rows(workspace.rows().scrolling, std::max(pressed, split) - scrolled + offset,
               std::max(y, split) + offset);
    }
    return;
  }
  ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeAll);
  view.camera.Drag(anchor_ns_ - axis.TimeAt(io.MousePos.x));
  view.scroll.JumpTo(anchor_scroll_ + io.MouseClickedPos[ImGuiMouseButton_Left].y - io.MousePos.y);
}

void TimelinePointer::Release(Workspace& workspace, const std::optional<Hover>& hover) {
  ViewState& view = workspace.view();
  if (dragged_) {
    if (gesture_ == Gesture::kPan || !view.measured) return;
    workspace.Measure(*view.measured, view.measured_tracks);
  } else if (hover) {
    workspace.Select(hover->spot);
    last_click_selected_ = true;
  } else {
    workspace.Dismiss();
  }
}

}  // namespace tracectl::gui
