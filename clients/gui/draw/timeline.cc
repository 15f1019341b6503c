#include "clients/gui/draw/timeline.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "clients/gui/draw/hover_tooltip.h"
#include "clients/gui/draw/lanes.h"
#include "clients/gui/draw/overlays.h"
#include "clients/gui/draw/ruler.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/track_names.h"
#include "clients/gui/layout/ticks.h"

namespace tracectl::gui {
namespace {

constexpr float kScrollbarWidth = 12;
constexpr float kMinNamesWidth = 150;

void DrawRowBackground(Canvas& canvas, const Pane& pane, const Row& row) {
  const Theme& theme = canvas.theme;
  const float top = pane.ScreenY(row.y);
  const float bottom = pane.ScreenY(row.bottom());
  const float right = canvas.axis.right();
  const bool major = row.node->kind < TrackNode::Kind::kProcess;
  if (const v1::Diagnosis* blame = canvas.workspace.verdict().Blaming(*row.node)) {
    canvas.list.AddRectFilled({0, top}, {right, bottom},
                              Mix(theme.surface, BlameColor(*blame), 0.2F));
    return;
  }
  if (row.node->track != nullptr || row.collapsed) {
    canvas.list.AddRectFilled({canvas.axis.left(), bottom - 1}, {right, bottom}, theme.grid);
    return;
  }
  canvas.list.AddRectFilled({0, top}, {right, bottom}, major ? theme.heading : theme.surface);
  if (major) canvas.list.AddRectFilled({0, top - 1}, {right, top}, theme.border);
}

void DrawHang(Canvas& canvas) {
  const std::optional<TimeSpan>& hang = canvas.workspace.hang();
  if (!hang || !hang->Overlaps(canvas.axis.view())) return;
  const TimeAxis& axis = canvas.axis;
  canvas.list.AddRectFilled({std::max(axis.X(hang->begin_ns), axis.left()), canvas.pinned.top},
                            {std::min(axis.X(hang->end_ns), axis.right()), canvas.scrolling.bottom},
                            Mix(canvas.theme.canvas, canvas.theme.error, 0.09F));
}

void DrawPane(Canvas& canvas, const Pane& pane) {
  if (pane.top >= pane.bottom) return;
  const std::span<const Row> rows = pane.rows->Between(pane.first_y(), pane.end_y());
  canvas.list.PushClipRect({0, pane.top}, {canvas.axis.right(), pane.bottom}, true);
  for (const Row& row : rows) DrawRowBackground(canvas, pane, row);
  canvas.list.PopClipRect();
  DrawTrackNames(canvas, pane);

  // A row that is scrolled half out of its pane must not take the pointer from the other pane.
  const std::optional<ImVec2> pointer = canvas.pointer;
  if (pointer && (pointer->y < pane.top || pointer->y >= pane.bottom)) canvas.pointer.reset();
  ImGui::PushClipRect({canvas.axis.left(), pane.top}, {canvas.axis.right(), pane.bottom}, true);
  for (const Row& row : rows) DrawRowEvents(canvas, pane, row);
  ImGui::PopClipRect();
  canvas.pointer = pointer;
}

void DrawScrollbar(const char* id, Scroller& scroll, const Pane& pane, float left) {
  const float height = pane.bottom - pane.top;
  if (scroll.limit() <= 0 || height < 40) return;
  const float thumb = std::max(28.0F, height * height / (height + scroll.limit()));
  const float travel = std::max(height - thumb, 1.0F);
  const float thumb_top = pane.top + travel * scroll.position() / scroll.limit();
  ImGui::SetCursorScreenPos({left, pane.top});
  ImGui::InvisibleButton(id, {kScrollbarWidth, height});
  const ImGuiIO& io = ImGui::GetIO();
  if (ImGui::IsItemActivated()) {
    const bool on_thumb = io.MousePos.y >= thumb_top && io.MousePos.y <= thumb_top + thumb;
    if (!on_thumb) scroll.JumpTo((io.MousePos.y - pane.top - thumb / 2) / travel * scroll.limit());
  } else if (ImGui::IsItemActive()) {
    scroll.JumpTo(scroll.target() + io.MouseDelta.y / travel * scroll.limit());
  }
  const bool lit = ImGui::IsItemHovered() || ImGui::IsItemActive();
  ImGui::GetWindowDrawList()->AddRectFilled(
      {left + 3, thumb_top + 2}, {left + kScrollbarWidth - 3, thumb_top + thumb - 2},
      lit ? CurrentTheme().dim_text : Mix(CurrentTheme().hovered, CurrentTheme().faint_text, 0.4F),
      3);
}

// Behind the scrollbar, so that one among hundreds of ranks can be found.
void MarkCulprits(Canvas& canvas, float left) {
  const Verdict& verdict = canvas.workspace.verdict();
  const Pane& pane = canvas.scrolling;
  if (verdict.diagnoses().empty() || pane.rows->height() <= pane.bottom - pane.top) return;
  for (const Row& row : pane.rows->rows) {
    const v1::Diagnosis* blame = verdict.Blaming(*row.node);
    if (blame == nullptr) continue;
    const float y =
        std::floor(pane.top + (pane.bottom - pane.top - 3) * row.y / pane.rows->height());
    canvas.list.AddRectFilled({left + 1, y}, {left + kScrollbarWidth, y + 3}, BlameColor(*blame));
  }
}

void DrawTracks(Canvas& canvas) {
  const Theme& theme = canvas.theme;
  const ImVec2 min(canvas.axis.left(), canvas.pinned.top);
  const ImVec2 max(canvas.axis.right(), canvas.scrolling.bottom);
  const std::vector<Tick> ticks = LayOutTicks(canvas.axis, canvas.workspace.time_style());
  DrawRuler(canvas, ticks);
  canvas.list.AddRectFilled(min, max, theme.canvas);
  for (const Tick& tick : ticks) {
    const float x = canvas.axis.X(tick.time_ns);
    if (tick.label.empty() || x < min.x) continue;
    canvas.list.AddRectFilled({x, min.y}, {x + 1, max.y}, theme.grid);
  }
  DrawHang(canvas);
  DrawPane(canvas, canvas.pinned);
  DrawPane(canvas, canvas.scrolling);
  canvas.list.AddRectFilled({min.x - 1, min.y}, {min.x, max.y}, theme.border);
  if (const float y = canvas.pinned.bottom; y > min.y) {
    canvas.list.AddRectFilled({0, y - 1}, {max.x, y + 1}, Mix(theme.border, theme.accent, 0.4F));
  }
  if (canvas.pinned.rows->rows.empty() && canvas.scrolling.rows->rows.empty()) {
    DrawFittedText(FontRole::kRegular, {min.x, min.y + 60}, max.x - min.x, theme.dim_text,
                   "No track matches the filters.", 0.5F);
  }
  canvas.list.PushClipRect(min, max, true);
  DrawOverlays(canvas);
  canvas.list.PopClipRect();
}

bool NowMovesInView(const Workspace& workspace) {
  const Session& session = workspace.session();
  const int64_t now_ns = session.NowNs();
  return session.status().ok() && now_ns > session.extent()->end_ns &&
         now_ns < workspace.view().camera.view().end_ns;
}

}  // namespace

void Timeline::Draw(Workspace& workspace, float top, float bottom) {
  ViewState& view = workspace.view();
  const float strips_top = top + kMinimapHeight - 1;
  const float tracks_top =
      top + kMinimapHeight + strips_.Arrange(workspace, bottom - top) + kRulerHeight;
  bottom = std::max(bottom, tracks_top + 1);
  ResizeNames(tracks_top, bottom);
  const float right = std::max(ImGui::GetWindowWidth() - kScrollbarWidth, names_width_ + 20);
  const auto current_axis = [&] {
    return TimeAxis(view.camera.view(), names_width_, right - names_width_,
                    ImGui::GetIO().DisplayFramebufferScale.x);
  };
  pointer_.Handle(workspace, current_axis(), tracks_top, bottom, hover_);
  pointer_fraction_ = pointer_.resting() ? current_axis().FractionAt(pointer_.resting()->x) : 0.5;
  workspace.Arrange(right - names_width_, bottom - tracks_top);
  minimap_.Draw(workspace, {names_width_, top + 4}, {right, top + kMinimapHeight - 2});

  const float split = tracks_top + view.pinned_scroll.pane();
  Canvas canvas{
      .workspace = workspace,
      .list = *ImGui::GetWindowDrawList(),
      .theme = CurrentTheme(),
      .axis = current_axis(),
      .pinned = {&workspace.rows().pinned, tracks_top, split, view.pinned_scroll.position()},
      .scrolling = {&workspace.rows().scrolling, split, bottom, view.scroll.position()},
      .pointer = view.camera.moving() && view.camera.mode() == Camera::Mode::kFree
                     ? std::nullopt
                     : pointer_.resting(),
      .highlighted_name = hover_ && !hover_->sample ? hover_->name.id : 0};
  strips_.Draw(canvas, strips_top);
  DrawTracks(canvas);
  ruler_hits_.Draw(workspace, canvas.axis, view.camera.target(), tracks_top - 1, tracks_top - 8);
  menu_.Draw(canvas);
  MarkCulprits(canvas, right);
  DrawScrollbar("pinned", view.pinned_scroll, canvas.pinned, right);
  DrawScrollbar("scrolling", view.scroll, canvas.scrolling, right);

  FrameClock& clock = workspace.calls().clock();
  // The highlight, and a new tooltip, show only in the frame after the one that finds the event.
  const auto spot_of = [](const std::optional<Hover>& hover) {
    return hover ? hover->spot : EventSpot();
  };
  if (spot_of(hover_) != spot_of(canvas.hover)) clock.RequestFrame();
  hover_ = std::move(canvas.hover);
  if (hover_) DrawHoverTooltip(canvas, *hover_);
  if (NowMovesInView(workspace)) clock.RequestFrameAt(clock.now() + absl::Seconds(1));
}

void Timeline::ResizeNames(float top, float bottom) {
  ImGui::SetCursorScreenPos({names_width_ - 4, top});
  ImGui::InvisibleButton("names edge", {4, bottom - top});
  if (ImGui::IsItemHovered() || ImGui::IsItemActive())
    ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
  if (ImGui::IsItemActive()) names_width_ += ImGui::GetIO().MouseDelta.x;
  names_width_ =
      std::round(std::max(kMinNamesWidth, std::min(names_width_, ImGui::GetWindowWidth() / 2)));
}

}  // namespace tracectl::gui
