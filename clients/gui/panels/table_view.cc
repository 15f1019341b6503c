#include "clients/gui/panels/table_view.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "present/display_text.h"

namespace tracectl::gui {
namespace {

// Columns take their widths from this many rows.
constexpr size_t kMeasuredLines = 200;
// Text up to this wide keeps its width, so that only long text is cut.
constexpr float kShortTextWidth = 120;
constexpr float kBarRoom = 44;
constexpr float kColorDotRoom = 17;

double NumberIn(const Cell& cell) {
  const auto* integer = std::get_if<int64_t>(&cell.value);
  return integer != nullptr ? *integer : 0;
}

bool IsBlank(const Cell& cell) {
  return cell.value == Cell().value || cell.value == Cell("").value;
}

std::string TextOf(const Cell& cell, ColumnType type, const TimeStyle& style) {
  return FormatCell(cell, type, [&](int64_t unix_ns) { return style.Format(unix_ns); });
}

ImU32 BarColor(Bar bar, double number) {
  if (bar == Bar::kPlain) return CurrentTheme().accent;
  const bool bad = bar == Bar::kBad || (bar == Bar::kBadIfPositive && number > 0);
  return bad ? CurrentTheme().error : CurrentTheme().good;
}

void DrawHeading(const OutputColumn& column, std::string* sorted_by) {
  const std::string name = absl::AsciiStrToLower(column.title);
  const bool sorted = sorted_by != nullptr && *sorted_by == name;
  const ImU32 color = sorted ? CurrentTheme().accent : CurrentTheme().dim_text;
  AlignsRight(column.type) ? RightText(column.title, color) : Text(column.title, color);
  if (sorted_by == nullptr || !ImGui::IsItemHovered()) return;
  ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  if (ImGui::IsItemClicked()) *sorted_by = name;
}

}  // namespace

void TableView::Load(const OutputTable& table) {
  lines_.clear();
  texts_.clear();
  int index = 0;
  table.for_each_row([&](const OutputRow& row) {
    Line line{.row = index++,
              .cells = std::vector(row.cells.begin(), row.cells.end()),
              .alarming = row.alarming};
    for (size_t i = 0; i < line.cells.size(); ++i) {
      const auto* text = std::get_if<absl::string_view>(&line.cells[i].value);
      if (text != nullptr)
        line.cells[i] = table.columns[i].title.empty() ? Cell() : texts_.emplace_back(*text);
    }
    if (row.spot != nullptr) line.spot = *row.spot;
    if (row.worker != nullptr && row.worker->has_rank()) line.rank = row.worker->rank();
    lines_.push_back(line);
    for (const Remark& remark : row.remarks) {
      lines_.push_back({line.row,
                        {texts_.emplace_back(remark.text)},
                        true,
                        remark.alarming,
                        line.spot,
                        line.rank});
    }
  });
  ChooseColumns(table.columns);
}

void TableView::ChooseColumns(const std::vector<OutputColumn>& columns) {
  columns_.clear();
  full_bar_ = 1;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].title.empty()) continue;
    ShownColumn column{columns[i], i};
    int widest = 0;
    size_t filled = 0;
    for (const Line& line : lines_) {
      if (line.is_remark || IsBlank(line.cells[i])) continue;
      const Cell& cell = line.cells[i];
      if (columns[i].bar != Bar::kNone) full_bar_ = std::max(full_bar_, std::abs(NumberIn(cell)));
      if (++filled > kMeasuredLines) continue;
      // The later of two times is the wider, whatever they count from.
      const int width =
          DisplayWidth(FormatCell(cell, columns[i].type, [](int64_t) { return std::string("-"); }));
      if (width > widest || (width == widest && NumberIn(cell) > NumberIn(column.widest)))
        column.widest = cell;
      widest = std::max(widest, width);
    }
    if (filled > 0 || !columns[i].optional) columns_.push_back(std::move(column));
  }
}

void TableView::SetUpColumn(const ShownColumn& column, const TimeStyle& style) const {
  const OutputColumn& output = column.output;
  // Letters differ in width, so the longest text need not be quite the widest.
  float width =
      1.08F * TextWidth(FontRole::kRegular, TextOf(column.widest, output.type, style)) + 4;
  if (output.type == ColumnType::kName) width += kColorDotRoom;
  if (output.bar != Bar::kNone) width += kBarRoom;
  width = std::ceil(std::max(width, TextWidth(FontRole::kRegular, output.title)));
  const bool stretches = MayBeCut(output.type) && width > kShortTextWidth;
  ImGui::TableSetupColumn(
      output.title.c_str(),
      stretches ? ImGuiTableColumnFlags_WidthStretch : ImGuiTableColumnFlags_WidthFixed, width);
}

void TableView::DrawCell(const Line& line, const ShownColumn& column,
                         const TimeStyle& style) const {
  const Cell& cell = line.cells[column.index];
  const OutputColumn& output = column.output;
  if (IsBlank(cell)) return;
  if (output.type == ColumnType::kName)
    return EventNameText(std::get<absl::string_view>(cell.value));
  const float room = ImGui::GetContentRegionAvail().x;
  if (output.bar != Bar::kNone) {
    const ImVec2 min = ImGui::GetCursorScreenPos();
    const auto share = static_cast<float>(std::abs(NumberIn(cell)) / full_bar_);
    ImGui::GetWindowDrawList()->AddRectFilled(
        min, {min.x + room * share, min.y + ImGui::GetTextLineHeight()},
        WithAlpha(BarColor(output.bar, NumberIn(cell)), 0.3F));
  }
  const std::string text = TextOf(cell, output.type, style);
  const ImU32 color = line.alarming ? CurrentTheme().error : 0;
  if (AlignsRight(output.type)) return RightText(text, color);
  const float width = TextWidth(FontRole::kRegular, text);
  if (width <= room) return Text(text, color);
  const Cut cut = output.type == ColumnType::kPath ? Cut::kStart : Cut::kEnd;
  Text(FitToWidth(text, static_cast<int>(DisplayWidth(text) * room / width) - 2, cut), color);
  Hint(text);
}

std::optional<int> TableView::DrawLoaded(Workspace& workspace, std::string* sorted_by) const {
  constexpr ImGuiTableFlags kFlags =
      ImGuiTableFlags_ScrollY | ImGuiTableFlags_RowBg | ImGuiTableFlags_PadOuterX;
  if (lines_.empty() || !ImGui::BeginTable("table", static_cast<int>(columns_.size()), kFlags))
    return std::nullopt;
  const TimeStyle style = workspace.time_style();
  for (const ShownColumn& column : columns_) SetUpColumn(column, style);
  ImGui::TableSetupScrollFreeze(0, 1);
  ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
  for (const ShownColumn& column : columns_) {
    ImGui::TableNextColumn();
    DrawHeading(column.output, sorted_by);
  }

  const Line* clicked = nullptr;
  ImGuiListClipper clipper;
  for (clipper.Begin(static_cast<int>(lines_.size())); clipper.Step();) {
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
      const Line& line = lines_[i];
      if (TableRow(i)) clicked = &line;
      if (line.is_remark) {
        const std::string remark = TextOf(line.cells[0], ColumnType::kText, style);
        Text("      " + remark, line.alarming ? CurrentTheme().warning : CurrentTheme().faint_text);
        Hint(remark);
        continue;
      }
      for (const ShownColumn& column : columns_) {
        ImGui::TableSetColumnIndex(&column - columns_.data());
        DrawCell(line, column, style);
      }
    }
  }
  ImGui::EndTable();
  if (clicked == nullptr) return std::nullopt;
  if (clicked->spot &&
      (clicked->spot->track_key().empty() ||
       workspace.catalog().tree->FindTrack(clicked->spot->track_key()) != nullptr)) {
    workspace.ShowSpot(*clicked->spot, clicked->rank);
  }
  return clicked->row;
}

}  // namespace tracectl::gui
