#include "clients/gui/panels/heat_map.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kHeatNamesWidth = 64;
constexpr float kHeatAxisHeight = 18;
constexpr float kMinHeatRowHeight = 3;
constexpr float kMaxHeatRowHeight = 26;
constexpr float kMaxHeatCellWidth = 60;

int64_t DelayOf(const v1::HeatMap& map, HeatCell cell) {
  return map.lines(cell.line).delays_ns(cell.column);
}

// The full colour is a delay of a third of a step.
ImU32 HeatColor(const v1::HeatMap& map, HeatCell cell) {
  const float heat = 3.0F * DelayOf(map, cell) / std::max<int64_t>(map.step_ns(), 1);
  return Mix(CurrentTheme().control, CurrentTheme().error, std::min(heat, 1.0F));
}

std::string DescribeCell(const v1::HeatMap& map, HeatCell cell) {
  const v1::HeatMap::Line& line = map.lines(cell.line);
  const std::string& phase = map.phases(line.phase_indexes(cell.column));
  const v1::Worker& worker = line.worker();
  return absl::StrCat(EscapeControls(worker.name()), worker.host().empty() ? "" : " on ",
                      EscapeControls(worker.host()), ", step ", line.steps(cell.column), ": ",
                      FormatDuration(DelayOf(map, cell)), " late", phase.empty() ? "" : " in ",
                      EscapeControls(phase));
}

void DrawHeatLabels(const v1::StragglerReport& report, ImVec2 origin, ImVec2 cell, int rows) {
  const v1::HeatMap& map = report.heat_map();
  const ImU32 color = CurrentTheme().dim_text;
  const float text_height = Font(FontRole::kSmall)->FontSize;
  for (int row = 0; row < rows; row += std::ceil(text_height / cell.y)) {
    const v1::Worker& worker = map.lines(row * map.lines_size() / rows).worker();
    const bool slow = std::ranges::any_of(report.stragglers(), [&](const v1::Straggler& straggler) {
      return !straggler.before_restart() && straggler.worker().name() == worker.name();
    });
    const float y = origin.y + row * cell.y + std::max(0.0F, (cell.y - text_height) / 2);
    DrawFittedText(FontRole::kSmall, {origin.x - kHeatNamesWidth, std::floor(y)},
                   kHeatNamesWidth - 6, slow ? CurrentTheme().warning : color,
                   EscapeControls(worker.name()), 1);
  }
  constexpr float kLabelWidth = 70;
  for (int column = 0; column < map.steps_size(); column += std::ceil(kLabelWidth / cell.x)) {
    DrawText(FontRole::kSmall,
             {std::floor(origin.x + column * cell.x), origin.y + rows * cell.y + 2}, color,
             absl::StrCat(column == 0 ? "step " : "", map.steps(column)));
  }
}

}  // namespace

std::vector<std::vector<HeatCell>> FitHeatMap(const v1::HeatMap& map, int max_rows) {
  std::vector<std::vector<HeatCell>> rows(std::min(map.lines_size(), std::max(max_rows, 1)));
  for (size_t row = 0; row < rows.size(); ++row) {
    const int first = row * map.lines_size() / rows.size();
    const int end = (row + 1) * map.lines_size() / rows.size();
    for (int column = 0; column < map.steps_size(); ++column) {
      HeatCell& worst = rows[row].emplace_back(HeatCell{first, column});
      for (int line = first + 1; line < end; ++line) {
        if (DelayOf(map, {line, column}) > DelayOf(map, worst)) worst.line = line;
      }
    }
  }
  return rows;
}

v1::Spot SpotOfCell(const v1::HeatMap& map, HeatCell cell) {
  const v1::HeatMap::Line& line = map.lines(cell.line);
  v1::Spot spot;
  spot.set_track_key(line.track_key());
  spot.set_start_ns(line.starts_ns(cell.column));
  spot.set_dur_ns(line.durs_ns(cell.column));
  return spot;
}

void DrawHeatMap(Workspace& workspace, const v1::StragglerReport& report) {
  const v1::HeatMap& map = report.heat_map();
  const ImVec2 room(ImGui::GetContentRegionAvail().x - kHeatNamesWidth,
                    ImGui::GetContentRegionAvail().y - kHeatAxisHeight);
  if (map.lines().empty() || map.steps().empty() || room.x < 1 || room.y < 1) return;
  const auto rows = FitHeatMap(map, room.y / kMinHeatRowHeight);
  const ImVec2 size(std::min(room.x / map.steps_size(), kMaxHeatCellWidth),
                    std::clamp(std::floor(room.y / rows.size()), 1.0F, kMaxHeatRowHeight));
  const ImVec2 origin(ImGui::GetCursorScreenPos().x + kHeatNamesWidth,
                      ImGui::GetCursorScreenPos().y);
  ImGui::SetCursorScreenPos(origin);
  const bool clicked =
      ImGui::InvisibleButton("heat map", {size.x * map.steps_size(), size.y * rows.size()});
  std::optional<HeatCell> hovered;
  ImDrawList* list = ImGui::GetWindowDrawList();
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const HeatCell cell : rows[row]) {
      if (DelayOf(map, cell) < 0) continue;
      const ImVec2 min(std::floor(origin.x + cell.column * size.x), origin.y + row * size.y);
      const ImVec2 max(std::floor(origin.x + (cell.column + 1) * size.x), min.y + size.y);
      const bool under_pointer = ImGui::IsItemHovered() && ImGui::IsMouseHoveringRect(min, max);
      if (under_pointer) hovered = cell;
      list->AddRectFilled(min, {max.x - (size.x > 6), max.y - (size.y > 6)},
                          under_pointer ? CurrentTheme().accent : HeatColor(map, cell));
    }
  }
  DrawHeatLabels(report, origin, size, rows.size());
  if (!hovered) return;
  Hint(DescribeCell(map, *hovered));
  if (clicked)
    ShowWorkerSpot(workspace, map.lines(hovered->line).worker(), SpotOfCell(map, *hovered));
}

}  // namespace tracectl::gui
