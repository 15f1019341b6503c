#include "clients/gui/panels/table_rows.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <numeric>
#include <utility>

#include "present/display_text.h"
#include "util/text/utf8.h"

namespace tracectl::gui {
namespace {

// Columns take their widths from this many rows, and from their largest number.
constexpr size_t kMeasuredRows = 200;

// The later of two times is the wider, whatever they count from.
std::string TextWithoutTimes(const Cell& cell, ColumnType type) {
  return FormatCell(cell, type, [](int64_t) { return std::string("-"); });
}

bool IsNumber(const Cell& cell) {
  return std::holds_alternative<int64_t>(cell.value) || std::holds_alternative<double>(cell.value);
}

// Numbers come before texts, which are compared as they are shown.
struct SortKey {
  static SortKey Of(const Cell& cell, ColumnType type) {
    if (const auto* integer = std::get_if<int64_t>(&cell.value))
      return {"", static_cast<long double>(*integer)};
    if (!IsNumber(cell)) return {FoldCase(TextWithoutTimes(cell, type)), 0};
    return {"", std::isnan(NumberIn(cell)) ? HUGE_VAL : NumberIn(cell)};
  }

  auto operator<=>(const SortKey&) const = default;

  std::string text;
  long double number;  // A double would round a time.
};

}  // namespace

bool IsBlank(const Cell& cell) {
  return cell.value == Cell().value || cell.value == Cell("").value;
}

double NumberIn(const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell.value)) return *integer;
  const auto* number = std::get_if<double>(&cell.value);
  return number != nullptr ? *number : 0;
}

TableRows::TableRows(const OutputTable& table) {
  table.for_each_row([&](const OutputRow& given) {
    Row& row = rows_.emplace_back(Row{.cells = std::vector(given.cells.begin(), given.cells.end()),
                                      .alarming = given.alarming,
                                      .remarks = given.remarks});
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const auto* text = std::get_if<absl::string_view>(&row.cells[i].value);
      if (text != nullptr)
        row.cells[i] = table.columns[i].title.empty() ? Cell() : texts_.emplace_back(*text);
    }
    if (given.spot != nullptr) row.spot = *given.spot;
    if (given.worker != nullptr && given.worker->has_rank()) row.rank = given.worker->rank();
  });
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].title.empty()) AddColumn(table.columns[i], i);
  }
}

void TableRows::AddColumn(const OutputColumn& output, size_t index) {
  Column column{output, index};
  int widest = 0;
  size_t filled = 0;
  for (const Row& row : rows_) {
    const Cell& cell = row.cells[index];
    if (IsBlank(cell)) continue;
    if (output.bar != Bar::kNone) full_bar_ = std::max(full_bar_, std::abs(NumberIn(cell)));
    const bool larger = NumberIn(cell) > NumberIn(column.widest);
    if (++filled > kMeasuredRows && !larger) continue;
    const int width = DisplayWidth(TextWithoutTimes(cell, output.type));
    if (width > widest || (width == widest && larger)) column.widest = cell;
    widest = std::max(widest, width);
  }
  if (filled > 0 || !output.optional) columns_.push_back(std::move(column));
}

std::vector<int> TableRows::Sorted(const std::string& title, bool descending) const {
  std::vector<int> order(rows_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto column =
      std::ranges::find(columns_, title, [](const Column& any) { return any.output.title; });
  if (column == columns_.end()) return order;
  std::vector<SortKey> keys;
  keys.reserve(rows_.size());
  for (const Row& row : rows_)
    keys.push_back(SortKey::Of(row.cells[column->index], column->output.type));
  std::ranges::stable_sort(
      order, [&](int a, int b) { return descending ? keys[b] < keys[a] : keys[a] < keys[b]; });
  std::ranges::stable_partition(order,
                                [&](int i) { return !IsBlank(rows_[i].cells[column->index]); });
  return order;
}

v1::Label TableRows::LabelOf(const Row& row) const {
  v1::Label label;
  for (const Column& column : columns_) {
    const auto* text = std::get_if<absl::string_view>(&row.cells[column.index].value);
    if (text == nullptr) continue;
    if (column.output.type == ColumnType::kName && label.name().empty())
      label.set_name(std::string(*text));
    if (column.output.key == "cat") label.set_category(std::string(*text));
  }
  return label;
}

}  // namespace tracectl::gui
