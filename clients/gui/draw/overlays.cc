#include "clients/gui/draw/overlays.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace tracectl::gui {
namespace {

// Far enough off the screen for a curve to look right, and near enough for it to be cheap.
constexpr float kOffscreenPx = 2000;

struct EventRect {
  ImVec2 min;
  ImVec2 max;
  const Pane* pane;
};

// Unset if the event's track is filtered out.
std::optional<EventRect> RectOf(const Canvas& canvas, const EventSpot& spot) {
  const TrackNode* track = canvas.workspace.catalog().tree->FindTrack(spot.track_key);
  for (const Pane* pane : {&canvas.pinned, &canvas.scrolling}) {
    const Row* row = pane->rows->Find(track);
    if (row == nullptr) continue;
    const TimeAxis& axis = canvas.axis;
    const auto x_of = [&](int64_t time_ns) {
      return std::clamp(axis.X(time_ns), -kOffscreenPx, axis.right() + kOffscreenPx);
    };
    const TimeSpan span = canvas.workspace.SpanOnAxis(*track, spot.start_ns, spot.dur_ns);
    const float top = std::clamp(pane->ScreenY(row->LaneTop(spot.lane)), -kOffscreenPx,
                                 pane->bottom + kOffscreenPx);
    return EventRect{
        {x_of(span.begin_ns), top}, {x_of(span.end_ns), top + row->lane_pitch - 1}, pane};
  }
  return std::nullopt;
}

constexpr float kArrowHeadPx = 6;

// A curve that leaves `start` and reaches `tip` heading in `direction`, a unit vector along an
// axis.
void DrawCurvedArrow(Canvas& canvas, ImVec2 start, ImVec2 tip, ImVec2 direction, ImU32 color,
                     float thickness) {
  const auto step = [&](ImVec2 from, float along, float across = 0) {
    return ImVec2(from.x + direction.x * along + direction.y * across,
                  from.y + direction.y * along + direction.x * across);
  };
  const ImVec2 end = step(tip, -kArrowHeadPx);
  const float ahead = (end.x - start.x) * direction.x + (end.y - start.y) * direction.y;
  const float bend = std::clamp(ahead / 2, 12.0F, 220.0F);
  canvas.list.AddBezierCubic(start, step(start, bend), step(end, -bend), end, color, thickness, 24);
  canvas.list.AddTriangleFilled(step(end, 0, -3.5F), tip, step(end, 0, 3.5F), color);
}

void DrawArrow(Canvas& canvas, const v1::Flow& flow, ImU32 color, float thickness) {
  const std::optional<EventRect> from = RectOf(canvas, EventSpot::Of(flow.from()));
  const std::optional<EventRect> to = RectOf(canvas, EventSpot::Of(flow.to()));
  if (!from || !to) return;
  const float x = std::max(from->min.x, std::min(from->max.x, to->min.x - 3 * kArrowHeadPx));
  const float drop = to->min.y - from->min.y;
  if (std::abs(drop) <= std::abs(to->min.x - x)) {
    DrawCurvedArrow(canvas, {x, (from->min.y + from->max.y) / 2},
                    {to->min.x, (to->min.y + to->max.y) / 2}, {1, 0}, color, thickness);
  } else if (drop > 0) {
    DrawCurvedArrow(canvas, {x, from->max.y}, to->min, {0, 1}, color, thickness);
  } else {
    DrawCurvedArrow(canvas, {x, from->min.y}, {to->min.x, to->max.y}, {0, -1}, color, thickness);
  }
}

void DrawArrows(Canvas& canvas) {
  const Theme& theme = canvas.theme;
  const auto flows = canvas.workspace.flows().flows();
  const float alpha = std::clamp(6 / std::sqrt(static_cast<float>(flows.size()) + 1), 0.15F, 0.7F);
  for (const v1::Flow& flow : flows) {
    // One that leaves the view only crosses it, and would hide those that can be followed.
    const bool whole = canvas.axis.view().Contains(
        TimeSpan::Between(flow.from().start_ns(), flow.to().start_ns()));
    DrawArrow(canvas, flow, WithAlpha(theme.text, whole ? alpha : alpha / 3), 1);
  }
  const EventDetails* details = canvas.workspace.selection().details();
  if (details == nullptr) return;
  for (const auto* own : {&details->response.incoming(), &details->response.outgoing()}) {
    const bool few = own->size() <= 20;
    for (const v1::Flow& flow : *own) {
      // A rim keeps it in sight over slices of its own lightness.
      if (few) DrawArrow(canvas, flow, WithAlpha(theme.canvas, 0.6F), 4);
      DrawArrow(canvas, flow, WithAlpha(theme.text, few ? 1 : 0.25F), few ? 1.5F : 1);
    }
  }
}

void DrawSelection(Canvas& canvas) {
  const std::optional<EventSpot>& spot = canvas.workspace.selection().spot();
  const std::optional<EventRect> rect = spot ? RectOf(canvas, *spot) : std::nullopt;
  if (!rect) return;
  const float margin = rect->max.x - rect->min.x < 4 ? 4 : 1;
  canvas.list.PushClipRect({0, rect->pane->top}, {canvas.axis.right(), rect->pane->bottom}, true);
  canvas.list.AddRect({rect->min.x - margin, rect->min.y - 1},
                      {rect->max.x + margin - 1, rect->max.y + 1}, canvas.theme.text, 3, 0, 2);
  canvas.list.PopClipRect();
}

void DrawVerticalLine(Canvas& canvas, int64_t time_ns, ImU32 color) {
  const float x = canvas.axis.X(time_ns);
  canvas.list.AddRectFilled({x, canvas.pinned.top}, {x + 1, canvas.scrolling.bottom}, color);
}

void DrawMeasured(Canvas& canvas, const TimeSpan& measured) {
  const ViewState& view = canvas.workspace.view();
  const ImU32 accent = canvas.theme.accent;
  const float left = canvas.axis.X(measured.begin_ns);
  const float right = canvas.axis.X(measured.end_ns);
  const auto shade = [&](float top, float bottom) {
    canvas.list.AddRectFilled({left, top}, {right, bottom}, WithAlpha(accent, 0.16F));
    for (const float x : {left, right})
      canvas.list.AddRectFilled({x, top}, {x + 1, bottom}, accent);
  };
  if (view.measured_tracks.empty()) return shade(canvas.pinned.top, canvas.scrolling.bottom);
  DrawVerticalLine(canvas, measured.begin_ns, WithAlpha(accent, 0.3F));
  DrawVerticalLine(canvas, measured.end_ns, WithAlpha(accent, 0.3F));
  for (const Pane* pane : {&canvas.pinned, &canvas.scrolling}) {
    for (const Row& row : pane->rows->Between(pane->first_y(), pane->end_y())) {
      if (!view.Measures(*row.node)) continue;
      shade(std::max(pane->ScreenY(row.y), pane->top),
            std::min(pane->ScreenY(row.bottom()), pane->bottom));
    }
  }
}

}  // namespace

std::optional<VerdictMark> MarkOfVerdict(const Workspace& workspace) {
  if (workspace.verdict().diagnoses().empty()) return std::nullopt;
  const v1::Diagnosis& root = *workspace.verdict().diagnoses().front();
  if (const auto& hang = workspace.hang())
    return VerdictMark{hang->begin_ns, "stuck", BlameColor(root)};
  if (root.spot().start_ns() == 0) return std::nullopt;
  return VerdictMark{workspace.OnAxis(root.spot().start_ns()), CauseLabel(root), BlameColor(root)};
}

void DrawOverlays(Canvas& canvas) {
  Workspace& workspace = canvas.workspace;
  if (workspace.view().measured) DrawMeasured(canvas, *workspace.view().measured);
  if (workspace.catalog().live) {
    DrawVerticalLine(canvas, workspace.session().NowNs(), WithAlpha(canvas.theme.good, 0.7F));
  }
  if (const std::optional<VerdictMark> mark = MarkOfVerdict(workspace)) {
    DrawVerticalLine(canvas, mark->time_ns, WithAlpha(mark->color, 0.7F));
  }
  DrawArrows(canvas);
  DrawSelection(canvas);
}

}  // namespace tracectl::gui
