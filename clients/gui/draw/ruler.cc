#include "clients/gui/draw/ruler.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "clients/gui/draw/overlays.h"
#include "clients/gui/draw/text.h"
#include "util/system/local_zone.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

// A label that stands out from the ticks, centred on `x` as far as the ruler allows.
void DrawRulerBadge(Canvas& canvas, float x, float top, const std::string& text, ImU32 fill,
                    ImU32 ink) {
  const float width = TextWidth(FontRole::kSmall, text) + 14;
  const float left =
      std::max(canvas.axis.left(), std::min(x - width / 2, canvas.axis.right() - width));
  canvas.list.AddRectFilled({left, top + 3}, {left + width, top + 21}, fill, 4);
  DrawFittedText(FontRole::kSmall, {left, top + 4}, width, ink, text, 0.5F);
}

void DrawMeasuredLength(Canvas& canvas, const TimeSpan& measured, float top) {
  const TimeAxis& axis = canvas.axis;
  const float left = std::max(axis.X(measured.begin_ns), axis.left());
  const float right = std::min(axis.X(measured.end_ns) + 1, axis.right());
  if (left >= right) return;
  const Theme& theme = canvas.theme;
  canvas.list.AddRectFilled({left, top + kRulerHeight - 3}, {right, top + kRulerHeight},
                            theme.accent);
  DrawRulerBadge(canvas, (left + right) / 2, top, FormatDuration(measured.length_ns()),
                 theme.accent, theme.canvas);
}

// Where in the tree the view is, or else what the ruler counts from.
std::string CornerText(const Canvas& canvas) {
  const Pane& pane = canvas.scrolling;
  const auto top_rows = pane.rows->Between(pane.first_y(), pane.first_y() + 1);
  std::string groups = top_rows.empty() ? "" : Breadcrumb(*top_rows.front().node);
  if (!groups.empty() || canvas.workspace.catalog().relative_clock) return groups;
  const TimeStyle style = canvas.workspace.time_style();
  if (!style.zone) return "from " + FormatDateTime(style.origin_ns, 0, LocalZone());
  return absl::FormatTime("%Y-%m-%d %Z", absl::FromUnixNanos(canvas.axis.view().begin_ns),
                          *style.zone);
}

}  // namespace

void DrawRuler(Canvas& canvas, std::span<const Tick> ticks) {
  const Theme& theme = canvas.theme;
  const TimeAxis& axis = canvas.axis;
  const float bottom = canvas.pinned.top;
  const float top = bottom - kRulerHeight;
  canvas.list.AddRectFilled({0, bottom - 1}, {ImGui::GetWindowWidth(), bottom}, theme.border);
  DrawFittedText(FontRole::kSmall, {10, top + 5}, axis.left() - 16, theme.dim_text,
                 CornerText(canvas));

  canvas.list.PushClipRect({axis.left(), top}, {axis.right(), bottom}, true);
  for (const Tick& tick : ticks) {
    const float x = axis.X(tick.time_ns);
    const bool major = !tick.label.empty();
    canvas.list.AddRectFilled({x, bottom - (major ? 19 : 5)}, {x + 1, bottom - 1}, theme.hovered);
    if (x + 5 >= axis.left() && x + 5 + TextWidth(FontRole::kSmall, tick.label) <= axis.right())
      DrawText(FontRole::kSmall, {x + 5, top + 4}, theme.dim_text, tick.label);
  }
  const std::optional<VerdictMark> mark = MarkOfVerdict(canvas.workspace);
  if (mark && axis.view().Overlaps(TimeSpan::Starting(mark->time_ns, 1))) {
    DrawRulerBadge(canvas, axis.X(mark->time_ns), top, mark->label, mark->color, theme.canvas);
  }
  if (const std::optional<TimeSpan>& measured = canvas.workspace.view().measured) {
    DrawMeasuredLength(canvas, *measured, top);
  }
  if (canvas.workspace.catalog().live) {
    const float x = axis.X(canvas.workspace.session().NowNs());
    if (x >= axis.left() && x <= axis.right()) {
      DrawRulerBadge(canvas, x, top, "now", Mix(theme.surface, theme.good, 0.2F), theme.good);
    }
  }
  canvas.list.PopClipRect();
}

}  // namespace tracectl::gui
