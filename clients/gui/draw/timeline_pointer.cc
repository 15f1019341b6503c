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
  if (ImGui::IsItemActivated()) Press(workspace, axis, io.MousePos.y < top);
  const bool held = ImGui::IsItemActive() || ImGui::IsItemDeactivated();
  // ImGui's own measure misses a move that comes in the same frame as the release.
  const ImVec2 moved = ImGui::GetMouseDragDelta(ImGuiMouseButton_Left, 0);
  dragged_ = held && (dragged_ || std::hypot(moved.x, moved.y) > kDragThresholdPx);
  if (dragged_) Drag(workspace, axis);
  if (ImGui::IsItemDeactivated() && (dragged_ || !second_click)) Release(workspace, hover);
  resting_.reset();
  if (ImGui::IsItemHovered() && !dragged_ && io.MousePos.y >= top) resting_ = io.MousePos;
}

void TimelinePointer::Press(Workspace& workspace, const TimeAxis& axis, bool on_ruler) {
  gesture_ = ImGui::GetIO().KeyShift || on_ruler ? Gesture::kMeasure : Gesture::kPan;
  anchor_ns_ = axis.TimeAt(ImGui::GetMousePos().x);
  anchor_scroll_ = workspace.view().scroll.position();
}

void TimelinePointer::Drag(Workspace& workspace, const TimeAxis& axis) {
  const ImGuiIO& io = ImGui::GetIO();
  if (!ImGui::IsMousePosValid()) return;
  ViewState& view = workspace.view();
  if (gesture_ == Gesture::kMeasure) {
    ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
    const float x = std::clamp(io.MousePos.x, axis.left(), axis.right());
    const int64_t origin_ns = workspace.time_style().origin_ns;
    view.measured = TimeSpan::Between(RoundToPixel(anchor_ns_, origin_ns, axis),
                                      RoundToPixel(axis.TimeAt(x), origin_ns, axis));
    return;
  }
  ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeAll);
  view.camera.Drag(anchor_ns_ - axis.TimeAt(io.MousePos.x));
  view.scroll.JumpTo(anchor_scroll_ + io.MouseClickedPos[ImGuiMouseButton_Left].y - io.MousePos.y);
}

void TimelinePointer::Release(Workspace& workspace, const std::optional<Hover>& hover) {
  ViewState& view = workspace.view();
  if (dragged_) {
    if (gesture_ == Gesture::kMeasure && view.measured) workspace.Measure(*view.measured);
  } else if (hover) {
    workspace.Select(hover->spot);
    last_click_selected_ = true;
  } else {
    workspace.Dismiss();
  }
}

}  // namespace tracectl::gui
