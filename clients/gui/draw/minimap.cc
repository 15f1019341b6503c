#include "clients/gui/draw/minimap.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "clients/gui/draw/overlays.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/theme.h"
#include "clients/gui/draw/widgets.h"

namespace tracectl::gui {
namespace {

constexpr float kMinMarkPx = 4;

struct PixelSpan {
  bool Holds(float x) const { return left - 2 <= x && x <= right + 2; }

  float left;
  float right;
};

// Wide enough to see and to click, however short the time.
PixelSpan MarkFor(const TimeSpan& span, const TimeAxis& axis) {
  const float left = std::clamp(axis.X(span.begin_ns), axis.left(), axis.right() - kMinMarkPx);
  return {left, std::clamp(axis.X(span.end_ns), left + kMinMarkPx, axis.right())};
}

// A trace on its own is all profiled, which goes without saying.
bool WorthMarking(const TimeSpan& window, const Workspace& workspace) {
  return !workspace.aligned() &&
         window.length_ns() < ScaleLength(workspace.catalog().extent->length_ns(), 0.9);
}

void DrawOverview(const Overview& overview, const TimeAxis& axis, float top, float bottom) {
  const Theme& theme = CurrentTheme();
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const ImU32 bar = Mix(theme.canvas, theme.dim_text, overview.loss.empty() ? 0.36F : 0.18F);
  for (const auto& [time_ns, height] : overview.activity) {
    const float left = axis.X(time_ns);
    list.AddRectFilled({left, bottom - 2 - height * (bottom - top - 7)},
                       {std::max(axis.X(time_ns + overview.bucket_ns), left + 1), bottom}, bar);
  }
  for (const auto& [time_ns, height] : overview.loss) {
    list.PathLineTo({axis.X(time_ns), bottom - 4 - height * (bottom - top - 8)});
  }
  list.PathStroke(theme.dim_text, 0, 1.2F);
}

void DrawProfiledWindow(const PixelSpan& mark, float top, float bottom) {
  const ImU32 color = CurrentTheme().warning;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled({mark.left, top}, {mark.right, bottom}, WithAlpha(color, 0.16F));
  list.AddRectFilled({mark.left, bottom - 2}, {mark.right, bottom}, color);
  if (mark.right - mark.left < 56) return;
  DrawText(FontRole::kSmall, {mark.left + 5, top + 1}, color, "profiled");
}

}  // namespace

void Minimap::Draw(Workspace& workspace, ImVec2 min, ImVec2 max) {
  const Theme& theme = CurrentTheme();
  const Camera& camera = workspace.view().camera;
  const TimeAxis axis(camera.whole(), min.x, max.x - min.x);
  ImGui::SetCursorScreenPos(min);
  ImGui::InvisibleButton("minimap", {max.x - min.x, max.y - min.y});
  HandlePointer(workspace, axis);

  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.PushClipRect(min, max, true);
  list.AddRectFilled(min, max, theme.canvas, 4);
  if (workspace.overview() != nullptr) DrawOverview(*workspace.overview(), axis, min.y, max.y);
  for (const TimeSpan& window : workspace.ProfiledWindows()) {
    if (WorthMarking(window, workspace)) DrawProfiledWindow(MarkFor(window, axis), min.y, max.y);
  }
  if (const std::optional<VerdictMark> mark = MarkOfVerdict(workspace)) {
    const float x = axis.X(mark->time_ns);
    list.AddTriangleFilled({x, max.y - 11}, {x + 6, max.y - 1}, {x - 6, max.y - 1}, mark->color);
  }
  hits_.Draw(workspace, axis, axis.view(), min.y + 1, (min.y + max.y) / 2);
  const bool partial = !camera.view().Contains(camera.whole());
  const PixelSpan view = MarkFor(camera.view(), axis);
  if (partial)
    list.AddRectFilled({view.left, min.y}, {view.right, max.y}, WithAlpha(theme.accent, 0.16F));
  list.AddRect(min, max, theme.border, 4);
  if (partial) list.AddRect({view.left, min.y}, {view.right, max.y}, theme.accent, 3);
  list.PopClipRect();
}

void Minimap::HandlePointer(Workspace& workspace, const TimeAxis& axis) {
  const ImGuiIO& io = ImGui::GetIO();
  Camera& camera = workspace.view().camera;
  const float x = io.MousePos.x;
  if (ImGui::IsItemActivated()) {
    moving_view_ = MarkFor(camera.view(), axis).Holds(x) && !camera.view().Contains(camera.whole());
  }
  const bool dragged = io.MouseDragMaxDistanceSqr[ImGuiMouseButton_Left] > 9;
  if (ImGui::IsItemActive() && dragged) {
    if (moving_view_) return camera.Drag(axis.LengthOf(io.MouseDelta.x));
    const float from = io.MouseClickedPos[ImGuiMouseButton_Left].x;
    const float to = std::clamp(x, axis.left(), axis.right());
    if (std::abs(to - from) >= 1)
      camera.Show(TimeSpan::Between(axis.TimeAt(from), axis.TimeAt(to)));
    return;
  }
  if (!ImGui::IsItemHovered()) return;
  const bool clicked = ImGui::IsItemDeactivated() && !dragged;
  for (const TimeSpan& window : workspace.ProfiledWindows()) {
    if (!WorthMarking(window, workspace) || !MarkFor(window, axis).Holds(x)) continue;
    if (window.Padded(0.01).Contains(camera.target())) break;
    Hint("Show this profiled window", "P");
    if (clicked) camera.Show(window.Padded(0.025));
    return;
  }
  if (clicked) camera.Pan(axis.TimeAt(x) - camera.target().middle_ns());
}

}  // namespace tracectl::gui
