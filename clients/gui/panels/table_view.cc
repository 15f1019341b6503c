#include "clients/gui/panels/table_view.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/panels/column_widths.h"
#include "clients/gui/panels/panel_actions.h"
#include "imgui_internal.h"
#include "present/display_text.h"

namespace tracectl::gui {
namespace {

constexpr float kBarRoom = 30;
constexpr float kColorDotRoom = 17;
constexpr float kSortArrowRoom = 13;
// An id is there to be clicked, not read.
constexpr float kMaxWordWidth = 110;

using Columns = absl::Span<const TableRows::Column>;

static_assert(TableView::kMaxColumns <= IMGUI_TABLE_MAX_COLUMNS);

Columns ShownColumns(const TableRows& table) {
  return Columns(table.columns()).subspan(0, TableView::kMaxColumns);
}

std::string TextOf(const Cell& cell, ColumnType type, const Workspace& workspace) {
  return FormatCell(cell, type, [&](int64_t unix_ns) { return EventTimeText(workspace, unix_ns); });
}

ColumnNeed NeedOf(const TableRows::Column& column, bool sorted, const Workspace& workspace) {
  const OutputColumn& output = column.output;
  const auto width_of = [&](const Cell& cell) {
    return TextWidth(FontRole::kRegular, TextOf(cell, output.type, workspace), 4000);
  };
  float width = width_of(column.widest);
  // A time loses the zeros at its end, which other rows' may not have.
  if (const auto* time = std::get_if<int64_t>(&column.widest.value);
      time != nullptr && output.type == ColumnType::kEventTime) {
    width = std::max(width, width_of(AddTime(*time, 1)));
  }
  // Letters differ in width, so the longest text need not be quite the widest.
  width = 1.08F * width + 2;
  if (output.type == ColumnType::kWord) width = std::min(width, kMaxWordWidth);
  if (output.type == ColumnType::kName) width += kColorDotRoom;
  if (output.bar != Bar::kNone) width += kBarRoom;
  const float title =
      TextWidth(FontRole::kRegular, output.title, 300) + (sorted ? kSortArrowRoom : 0);
  return {output.type, std::ceil(title), std::ceil(width)};
}

ImU32 BarColor(Bar bar, double number) {
  if (bar == Bar::kPlain) return CurrentTheme().accent;
  const bool bad = bar == Bar::kBad || (bar == Bar::kBadIfPositive && number > 0);
  return bad ? CurrentTheme().error : CurrentTheme().good;
}

void DrawCell(const Cell& cell, const OutputColumn& output, double full_bar, ImU32 color,
              const Workspace& workspace) {
  if (IsBlank(cell)) return;
  const auto* name = std::get_if<absl::string_view>(&cell.value);
  if (output.type == ColumnType::kName && name != nullptr) return EventNameText(*name);
  if (output.bar != Bar::kNone) {
    const ImVec2 min = ImGui::GetCursorScreenPos();
    const auto share = static_cast<float>(std::abs(NumberIn(cell)) / full_bar);
    ImGui::GetWindowDrawList()->AddRectFilled(
        min, {min.x + ImGui::GetContentRegionAvail().x * share, min.y + ImGui::GetTextLineHeight()},
        WithAlpha(BarColor(output.bar, NumberIn(cell)), 0.3F));
  }
  const std::string text = TextOf(cell, output.type, workspace);
  if (AlignsRight(output.type)) return RightText(text, color);
  FittedText(text, output.type == ColumnType::kPath ? Cut::kStart : Cut::kEnd, color);
}

bool IsPart(const TableRows& table, const TableRows::Row& row) {
  const auto* text = std::get_if<absl::string_view>(&row.cells[table.columns().back().index].value);
  return text != nullptr && absl::StartsWith(*text, "- ");
}

// As people read it, with tabs between the cells.
std::string RowText(const TableRows& table, const TableRows::Row& row, const Workspace& workspace) {
  return absl::StrJoin(table.columns(), "\t", [&](std::string* out, const auto& column) {
    const Cell& cell = row.cells[column.index];
    const std::string text = TextOf(cell, column.output.type, workspace);
    // A spreadsheet would take it for a formula.
    const bool risky = std::holds_alternative<absl::string_view>(cell.value) && !text.empty() &&
                       absl::StrContains("=+-@\"", text[0]);
    absl::StrAppend(out, risky ? "'" : "", text);
  });
}

}  // namespace

void TableView::Load(const OutputTable& table) {
  const TableRows before = std::exchange(table_, TableRows(table));
  // A refresh keeps the mark on a row that has not moved.
  const auto identity = [this](const TableRows& rows) {
    const TableRows::Row& row = rows.rows()[*current_];
    return std::pair(rows.LabelOf(row).name(), row.spot.value_or(v1::Spot()).start_ns());
  };
  if (current_ && (std::cmp_greater_equal(*current_, table_.rows().size()) ||
                   identity(before) != identity(table_))) {
    current_.reset();
  }
  Sort();
}

void TableView::Sort() {
  lines_.clear();
  for (const int row : table_.Sorted(order_.title, order_.descending)) {
    lines_.push_back({row, nullptr});
    for (const Remark& remark : table_.rows()[row].remarks) lines_.push_back({row, &remark});
  }
}

void TableView::SortBy(TableOrder order) {
  order_ = std::move(order);
  Sort();
  Rewind();
}

void TableView::Rewind() {
  current_.reset();
  scrolling_ = true;
}

void TableView::Mark(int row) {
  current_ = row;
  scrolling_ = true;
}

int TableView::CurrentLine() const {
  if (!current_) return 0;
  return static_cast<int>(std::ranges::find(lines_, *current_, &Line::row) - lines_.begin());
}

void TableView::ScrollToCurrent() const {
  // The headings take the first line's place.
  const int line = CurrentLine();
  const float pitch = ImGui::GetTextLineHeight() + 2 * ImGui::GetStyle().CellPadding.y;
  const float least = (line + 2) * pitch - ImGui::GetCurrentWindow()->InnerRect.GetHeight();
  ImGui::SetScrollY(std::min(std::max(ImGui::GetScrollY(), least), line * pitch));
}

bool TableView::BeginTable(const Workspace& workspace) const {
  std::vector<ColumnNeed> needs;
  for (const TableRows::Column& column : ShownColumns(table_))
    needs.push_back(NeedOf(column, column.output.title == order_.title, workspace));
  const float room = ImGui::GetContentRegionAvail().x - ImGui::GetStyle().ScrollbarSize -
                     2 * ImGui::GetStyle().CellPadding.x * needs.size();
  std::vector<float> widths = FitColumns(needs, room);
  const float spare = room - std::accumulate(widths.begin(), widths.end(), 0.0F);
  // Remarks stand in the first column.
  if (spare > 0 && lines_.size() > table_.rows().size()) widths[0] += spare;
  const ImGuiTableFlags flags = ImGuiTableFlags_ScrollY | ImGuiTableFlags_RowBg |
                                ImGuiTableFlags_PadOuterX | ImGuiTableFlags_SizingFixedFit |
                                (spare < 0 ? ImGuiTableFlags_ScrollX : 0);
  if (!ImGui::BeginTable("table", static_cast<int>(widths.size()), flags)) return false;
  for (const float width : widths)
    ImGui::TableSetupColumn("", ImGuiTableColumnFlags_WidthFixed, width);
  ImGui::TableSetupScrollFreeze(0, 1);
  return true;
}

// Returns the order that a click has asked for.
std::optional<TableOrder> TableView::DrawHeadings() const {
  std::optional<TableOrder> asked;
  ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
  for (const TableRows::Column& column : ShownColumns(table_)) {
    ImGui::TableNextColumn();
    const OutputColumn& output = column.output;
    const bool sorted = output.title == order_.title;
    const bool right = AlignsRight(output.type);
    const ImVec2 min = ImGui::GetCursorScreenPos();
    const ImVec2 size(ImGui::GetContentRegionAvail().x, ImGui::GetTextLineHeight());
    ImGui::Dummy(size);
    const bool hovered =
        ImGui::IsItemHovered() && !options_.has_parts &&
        (options_.sortable.empty() || std::ranges::count(options_.sortable, output.title) > 0);
    const Theme& theme = CurrentTheme();
    const ImU32 color = sorted ? theme.accent : hovered ? theme.text : theme.dim_text;
    const float end =
        DrawFittedText(FontRole::kRegular, min, size.x, color, output.title, right ? 1 : 0);
    if (sorted) {
      const float x = right ? end - TextWidth(FontRole::kRegular, output.title) - 8 : end + 8;
      DrawIcon(order_.descending ? Icon::kChevronDown : Icon::kChevronUp,
               {std::floor(x), min.y + size.y / 2}, color);
    }
    if (hovered) ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
    if (!hovered || !ImGui::IsItemClicked()) continue;
    // Amounts start with the largest, and times, ranks and steps with the first.
    const bool amount =
        right && output.type != ColumnType::kEventTime && output.type != ColumnType::kInteger;
    asked = {output.title, sorted ? !order_.descending : amount};
  }
  return asked;
}

// Returns the row that was clicked.
std::optional<int> TableView::DrawLines(const Workspace& workspace) {
  const Theme& theme = CurrentTheme();
  std::optional<int> clicked;
  ImGuiListClipper clipper;
  for (clipper.Begin(static_cast<int>(lines_.size())); clipper.Step();) {
    lines_below_ = static_cast<int>(lines_.size()) - clipper.DisplayEnd;
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
      const auto [index, remark] = lines_[i];
      if (TableRow(i, index == current_)) clicked = index;
      if (ImGui::IsItemClicked(ImGuiMouseButton_Right)) {
        menu_row_ = index;
        ImGui::OpenPopup("row");
      }
      if (remark != nullptr) {
        FittedText("      " + EscapeControls(remark->text), Cut::kEnd,
                   remark->alarming ? theme.warning : theme.faint_text);
        continue;
      }
      const TableRows::Row& row = table_.rows()[index];
      const bool part = options_.has_parts && IsPart(table_, row);
      for (const TableRows::Column& column : ShownColumns(table_)) {
        if (!ImGui::TableSetColumnIndex(&column - table_.columns().data())) continue;
        DrawCell(row.cells[column.index], column.output, part ? INFINITY : table_.full_bar(),
                 row.alarming ? theme.error
                 : part       ? theme.dim_text
                              : 0,
                 workspace);
      }
    }
  }
  return clicked;
}

// Returns the row that Step, N or Shift+N goes to.
std::optional<int> TableView::TakeStep() {
  const int step = std::exchange(step_, 0) + (options_.takes_keys ? StepKeyPressed() : 0);
  if (step == 0) return std::nullopt;
  const int count = static_cast<int>(lines_.size());
  int line = current_ ? CurrentLine() + step : 0;
  while (line >= 0 && line < count && lines_[line].remark != nullptr) line += step;
  if (line < 0 || line >= count) return std::nullopt;
  Mark(lines_[line].row);
  return lines_[line].row;
}

void TableView::DrawRowMenu(Workspace& workspace) const {
  if (std::cmp_greater_equal(menu_row_, table_.rows().size()) || !BeginMenu("row")) return;
  const TableRows::Row& row = table_.rows()[menu_row_];
  DrawNameMenu(workspace, table_.LabelOf(row));
  if (MenuLine("Copy the row")) Copy(workspace, RowText(table_, row, workspace));
  if (MenuLine("Copy the table")) {
    std::string text =
        absl::StrJoin(table_.columns(), "\t",
                      [](std::string* out, const auto& column) { *out += column.output.title; });
    for (const Line& line : lines_) {
      if (line.remark != nullptr) continue;
      absl::StrAppend(&text, "\n", RowText(table_, table_.rows()[line.row], workspace));
    }
    Copy(workspace, text);
  }
  ImGui::EndPopup();
}

std::optional<int> TableView::DrawLoaded(Workspace& workspace) {
  if (lines_.empty() || table_.columns().empty() || !BeginTable(workspace)) return std::nullopt;
  const std::optional<TableOrder> asked = DrawHeadings();
  std::optional<int> chosen = DrawLines(workspace);
  if (!chosen) chosen = TakeStep();
  if (std::exchange(scrolling_, false)) {
    ScrollToCurrent();
    workspace.calls().clock().RequestFrame();
  }
  DrawRowMenu(workspace);
  ImGui::EndTable();
  if (asked) SortBy(*asked);
  if (!chosen) return std::nullopt;
  current_ = chosen;
  const TableRows::Row& row = table_.rows()[*chosen];
  if (row.spot && (row.spot->track_key().empty() ||
                   workspace.catalog().tree->FindTrack(row.spot->track_key()) != nullptr)) {
    workspace.ShowSpot(*row.spot, row.rank);
  }
  return chosen;
}

}  // namespace tracectl::gui
