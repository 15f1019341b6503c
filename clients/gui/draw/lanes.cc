#include "clients/gui/draw/lanes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/track_names.h"
#include "clients/gui/layout/boxes.h"
#include "clients/gui/layout/curve.h"
#include "clients/gui/state/counter_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kMinLabelPx = 24;
constexpr float kLabelPadding = 3;
constexpr float kMinValuePx = 70;
constexpr float kFadePx = 56;
// How far from a sliver the pointer may be, and still hit it.
constexpr float kPointerSlackPx = 3;

// Where on the screen a lane lies.
struct Band {
  float middle() const { return (top + bottom) / 2; }
  float height() const { return bottom - top; }

  uint32_t lane;
  float top;
  float bottom;
};

Band BandOf(const Pane& pane, const Row& row, uint32_t lane) {
  const float top = pane.ScreenY(row.LaneTop(lane));
  return {lane, top, top + row.lane_pitch - 1};
}

bool MatchesSearch(Canvas& canvas, const EventName& name) {
  const Searcher& searcher = canvas.workspace.searcher();
  if (!searcher.active()) return true;
  const auto [match, added] = canvas.search_matches.try_emplace(&name);
  if (added) match->second = searcher.Matches(name);
  return match->second;
}

// A search greys what it does not match, but for the selection.
bool IsDimmed(Canvas& canvas, const Box& box) {
  if (MatchesSearch(canvas, *box.name) || canvas.workspace.searcher().total() == 0U ||
      box.node->track->kind() == v1::EVENT_KIND_COUNTER) {
    return false;
  }
  const std::optional<EventSpot>& selected = canvas.workspace.selection().spot();
  return !selected || selected->start_ns != box.item->start_ns ||
         selected->dur_ns != box.item->dur_ns || selected->track_key != box.node->track->key();
}

// A slice that outlasts the view is only the setting of what is in it. A deep stack has dozens, and
// in full colour they would drown the rest. It goes by length, so that panning changes no colour.
bool IsBackdrop(const Canvas& canvas, const Box& box) {
  return box.item->dur_ns - box.item->dur_ns / 5 > canvas.axis.view().length_ns();
}

ImU32 FillOf(Canvas& canvas, const Box& box) {
  const Theme& theme = canvas.theme;
  const ImU32 color = theme.EventColor(box.name->color_seed);
  if (box.name->id == canvas.highlighted_name) {
    return theme.dark ? Mix(color, IM_COL32_WHITE, 0.55F) : Mix(color, theme.accent, 0.45F);
  }
  if (IsDimmed(canvas, box))
    return Mix(Mix(color, theme.faint_text, 0.7F), theme.canvas, theme.dark ? 0.5F : 0.62F);
  if (IsBackdrop(canvas, box)) return Mix(color, theme.canvas, theme.dark ? 0.66F : 0.55F);
  // A crowd of slivers would otherwise look louder than the slices that matter.
  return box.tiny && theme.dark ? Mix(color, theme.canvas, 0.18F) : color;
}

ImU32 LabelColorOf(Canvas& canvas, const Box& box) {
  if (box.name->id == canvas.highlighted_name) return canvas.theme.event_text;
  return IsBackdrop(canvas, box) || IsDimmed(canvas, box) ? canvas.theme.text
                                                          : canvas.theme.event_text;
}

// Returns the box under the pointer, if it is in this lane.
const Box* NoteHover(Canvas& canvas, std::span<const Box> boxes, const Band& band) {
  const std::optional<ImVec2>& pointer = canvas.pointer;
  if (!pointer || pointer->y < band.top || pointer->y >= band.bottom + 1) return nullptr;
  const int column = canvas.axis.ColumnAt(pointer->x);
  const Box* box =
      BoxAt(boxes, column, canvas.axis.ColumnAt(pointer->x + kPointerSlackPx) - column);
  if (box == nullptr) return nullptr;
  canvas.hover = {
      .spot = {box->node->track->key(), band.lane, box->item->start_ns, box->item->dur_ns},
      .name = *box->name,
      .count = box->count,
      .top = band.top,
      .bottom = band.bottom};
  return box;
}

void DrawSliceLabel(Canvas& canvas, const Box& box, float left, float right, const Band& band) {
  const ImU32 color = LabelColorOf(canvas, box);
  const ImVec2 at(left + kLabelPadding, band.top + 1);
  const float room = right - left - 2 * kLabelPadding;
  const std::string& name = box.name->brief;
  const bool on_stack = !box.node->track->from_log() && !box.node->track->async();
  if (box.item->dur_ns == kStillOpen && canvas.workspace.hang() && !on_stack) {
    DrawFittedText(FontRole::kSmall, at, room, color, absl::StrCat(name, ", not ended"));
    return;
  }
  const float name_width = TextWidth(FontRole::kSmall, name, room);
  constexpr float kDurationRoom = 70;
  if (name_width + kDurationRoom > room || box.item->dur_ns == kStillOpen) {
    DrawFittedText(FontRole::kSmall, at, room, color, name_width > room ? box.name->essence : name,
                   0.5F);
    return;
  }
  constexpr float kGap = 7;
  const std::string duration = FormatDuration(box.item->dur_ns);
  const float x = at.x + (room - name_width - kGap - TextWidth(FontRole::kSmall, duration)) / 2;
  const float name_end = DrawText(FontRole::kSmall, {x, at.y}, color, name);
  DrawText(FontRole::kSmall, {name_end + kGap, at.y}, WithAlpha(color, 0.6F), duration);
}

// A slice that has room for a gap after it, clipped corners and perhaps a label.
void DrawWideSlice(Canvas& canvas, const Box& box, ImU32 fill, const Band& band) {
  const TimeAxis& axis = canvas.axis;
  ImDrawList& list = canvas.list;
  const float left = std::max(axis.XOfColumn(box.left), axis.left() - 2);
  const float end = std::min(axis.XOfColumn(box.right - 1), axis.right() + kFadePx);
  float right = end;
  if (box.item->dur_ns == kStillOpen) {
    right -= std::min(kFadePx, (end - left) * 0.6F);
    const ImU32 clear = WithAlpha(fill, 0);
    list.AddRectFilledMultiColor({right, band.top}, {end, band.bottom}, fill, clear, clear, fill);
    list.AddRectFilled({left, band.top}, {right, band.bottom}, fill);
  } else if (right - left >= 8 && band.height() >= 8) {
    list.AddRectFilled({left, band.top + 1}, {left + 1, band.bottom - 1}, fill);
    list.AddRectFilled({left + 1, band.top}, {right - 1, band.bottom}, fill);
    list.AddRectFilled({right - 1, band.top + 1}, {right, band.bottom - 1}, fill);
  } else {
    list.AddRectFilled({left, band.top}, {right, band.bottom}, fill);
  }
  const float label_left = std::max(left, axis.left());
  const float label_right = std::min(right, axis.right());
  if (label_right - label_left >= kMinLabelPx && band.height() >= 14) {
    DrawSliceLabel(canvas, box, label_left, label_right, band);
  }
}

void DrawSlices(Canvas& canvas, std::span<const Box> boxes, const Band& band) {
  const TimeAxis& axis = canvas.axis;
  const int wide_columns = axis.ColumnAt(axis.left() + 5);
  // Slivers of one colour that touch become one rectangle.
  int run_left = 0;
  int run_right = 0;
  ImU32 run_fill = 0;
  const auto flush = [&] {
    if (run_left == run_right) return;
    canvas.list.PrimReserve(6, 4);
    canvas.list.PrimRect({axis.XOfColumn(run_left), band.top},
                         {axis.XOfColumn(run_right), band.bottom}, run_fill);
  };
  for (const Box& box : boxes) {
    const ImU32 fill = FillOf(canvas, box);

    if (!box.tiny && box.right - box.left >= wide_columns) {
      DrawWideSlice(canvas, box, fill, band);
      continue;
    }
    if (fill != run_fill || box.left != run_right) {
      flush();
      run_left = box.left;
      run_fill = fill;
    }
    run_right = box.right;
  }
  flush();
}

// One with room to itself is a diamond with its name, and those in a crowd are ticks.
void DrawInstants(Canvas& canvas, std::span<const Box> boxes, const Band& band) {
  const TimeAxis& axis = canvas.axis;
  constexpr float kRadius = 4.5F;
  for (size_t i = 0; i < boxes.size(); ++i) {
    const Box& box = boxes[i];
    const ImU32 fill = FillOf(canvas, box);
    const float x = axis.XOfColumn(box.left);
    const float y = band.middle();
    const float next = i + 1 < boxes.size() ? axis.XOfColumn(boxes[i + 1].left) : axis.right() + 99;
    if (next - x < kRadius || band.height() < 2 * kRadius) {
      canvas.list.AddRectFilled({x, std::max(y - kRadius, band.top)},
                                {axis.XOfColumn(box.right), std::min(y + kRadius, band.bottom)},
                                fill);
      continue;
    }
    canvas.list.AddQuadFilled({x, y - kRadius}, {x + kRadius, y}, {x, y + kRadius},
                              {x - kRadius, y}, fill);
    // The last marks of a log, which tell how the job ended, have room only on their left.
    const float before = i > 0 ? axis.XOfColumn(boxes[i - 1].right) : axis.left();
    if (i + 1 == boxes.size() && axis.right() - x < 100 && x - before > 260) {
      DrawFittedText(FontRole::kSmall, {x - 138, band.top + 1}, 130, canvas.theme.dim_text,
                     box.name->brief, 1);
      continue;
    }
    if (next - x < 60) continue;
    DrawFittedText(FontRole::kSmall, {x + 8, band.top + 1}, next - x - 16, canvas.theme.dim_text,
                   box.name->brief);
  }
}

void DrawBoxes(Canvas& canvas, std::span<const Box> boxes, const Band& band) {
  if (boxes.empty()) return;
  NoteHover(canvas, boxes, band);
  const bool instants = boxes.front().node->track->kind() == v1::EVENT_KIND_INSTANT;
  instants ? DrawInstants(canvas, boxes, band) : DrawSlices(canvas, boxes, band);
}

// Under the counter's name: its scale, and a link to its peak.
void DrawScale(Canvas& canvas, const Curve& curve, const Row& row, const Band& band) {
  if (row.collapsed) return;
  const std::string& name = row.node->track->name();
  const ImVec2 at(NameLeft(row), band.top + 19);
  ImGui::PushClipRect({0, canvas.list.GetClipRectMin().y}, canvas.list.GetClipRectMax(), false);
  const float link_width = TextWidth(FontRole::kSmall, "peak") + 14;
  DrawFittedText(
      FontRole::kSmall, at, canvas.axis.left() - at.x - link_width, canvas.theme.faint_text,
      curve.constant
          ? CounterText(name, curve.steps.front().sample.last)
          : absl::StrCat(CounterText(name, curve.low), " to ", CounterText(name, curve.high)));
  ImGui::SetCursorScreenPos({canvas.axis.left() - link_width, at.y});
  ImGui::Dummy({link_width - 4, 16});
  const bool hovered = ImGui::IsItemHovered();
  DrawText(FontRole::kSmall, {canvas.axis.left() - link_width + 6, at.y},
           WithAlpha(canvas.theme.accent, hovered ? 1 : 0.7F), "peak");
  if (hovered) ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  if (ImGui::IsItemClicked()) canvas.workspace.ShowPeak(*row.node);
  ImGui::PopClipRect();
}

// A value that holds for long is written on its step, on whichever side of the line has room.
void DrawStepValue(Canvas& canvas, const CurveStep& step, ImVec2 line_start, float right,
                   const Band& band) {
  constexpr float kLineHeight = 15;
  if (right - line_start.x < kMinValuePx) return;
  const float y = line_start.y < band.middle() ? line_start.y + 1 : line_start.y - kLineHeight;
  DrawFittedText(FontRole::kSmall,
                 {line_start.x + 7, std::clamp(y, band.top, band.bottom - kLineHeight)},
                 right - line_start.x - 10, canvas.theme.dim_text,
                 CounterText(step.box.node->track->name(), step.sample.last));
}

void DrawCurve(Canvas& canvas, const LaneContent& content, const Row& row, const Band& band) {
  const TimeAxis& axis = canvas.axis;
  const Curve curve = LayOutCurve(content, axis);
  if (curve.steps.empty()) return;
  const ImU32 fill = FillOf(canvas, curve.steps.front().box);
  const ImU32 line = canvas.theme.dark ? fill : Mix(fill, canvas.theme.text, 0.3F);
  const ImU32 area = Mix(canvas.theme.canvas, fill, canvas.theme.dark ? 0.2F : 0.35F);
  const auto y_of = [&](double value) {
    return std::round(band.bottom - 1 - curve.Height(value) * (band.height() - 3));
  };
  double before = curve.steps.front().sample.last;
  for (const auto& [box, sample] : curve.steps) {
    const float left = std::max(axis.XOfColumn(box.left), axis.left() - 2);
    const float right = std::min(axis.XOfColumn(box.right), axis.right());
    const float y = y_of(sample.last);
    canvas.list.AddRectFilled({left, y}, {right, band.bottom}, area);
    // In a collapsed row, the line would strike out the value.
    if (!row.collapsed || right - left < kMinValuePx) {
      canvas.list.AddRectFilled({left, y}, {right, y + 1}, line);
    }
    canvas.list.AddRectFilled({left, y_of(std::max(before, sample.max))},
                              {left + 1, y_of(std::min(before, sample.min)) + 1}, line);
    if (sample.last != before || &box == &curve.steps.front().box) {
      DrawStepValue(canvas, {box, sample}, {left, y}, right, band);
    }
    before = sample.last;
  }
  for (const auto& [box, sample] : curve.steps) {
    if (!canvas.pointer || canvas.axis.ColumnAt(canvas.pointer->x) >= box.right) continue;
    if (NoteHover(canvas, {&box, 1}, band) != nullptr) {
      canvas.hover->sample = sample;
      canvas.list.AddCircleFilled({axis.XOfColumn(box.left), y_of(sample.last)}, 3, line);
    }
    break;
  }
  DrawScale(canvas, curve, row, band);
}

}  // namespace

void DrawRowEvents(Canvas& canvas, const Pane& pane, const Row& row) {
  std::vector<Box> boxes;
  boxes.reserve(canvas.axis.columns());
  if (!row.summary.empty()) {
    std::vector<LaneContent> layers;
    layers.reserve(row.summary.size());
    for (const auto& [track, lane] : row.summary) {
      layers.push_back(canvas.workspace.ContentOf(*track, lane));
    }
    OverlayBoxes(layers, canvas.axis, &boxes);
    DrawBoxes(canvas, boxes, BandOf(pane, row, 0));
  }
  const LaneRange lanes = LanesBetween(row, pane.first_y(), pane.end_y());
  for (uint32_t lane = lanes.first; lane < lanes.end; ++lane) {
    const LaneContent content = canvas.workspace.ContentOf(*row.node, lane);
    if (row.node->track->kind() == v1::EVENT_KIND_COUNTER) {
      DrawCurve(canvas, content, row, BandOf(pane, row, lane));
    } else {
      LayOutBoxes(content, canvas.axis, &boxes);
      DrawBoxes(canvas, boxes, BandOf(pane, row, lane));
    }
  }
}

}  // namespace tracectl::gui
