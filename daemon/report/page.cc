#include "daemon/report/page.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "daemon/formats/log/secrets.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

ShownTable::Value ShownValue(Cell cell, const OutputColumn& column, int64_t origin_ns) {
  constexpr int kMostCellColumns = 600;
  // Masked first, since a name that has been shortened may no longer look like a secret.
  std::string masked;
  if (const auto* text = std::get_if<absl::string_view>(&cell.value)) {
    cell = masked = MaskSecrets(*text);
  }
  const std::string text = FormatCell(cell, column.type, [&](int64_t unix_ns) {
    int64_t offset_ns = 0;
    return __builtin_sub_overflow(unix_ns, origin_ns, &offset_ns) || offset_ns < 0
               ? FormatDateTime(unix_ns, /*decimals=*/3, absl::UTCTimeZone()) + " UTC"
               : FormatOffset(offset_ns, /*decimals=*/3);
  });
  ShownTable::Value value{FitToWidth(text, kMostCellColumns)};
  if (column.bar == Bar::kNone) return value;
  if (const auto* integer = std::get_if<int64_t>(&cell.value)) value.bar = std::abs(1.0 * *integer);
  if (const auto* number = std::get_if<double>(&cell.value)) value.bar = std::abs(*number);
  return value;
}

}  // namespace

ShownTable ShownTable::Of(const OutputTable& table, size_t most_rows, int64_t origin_ns) {
  ShownTable all;
  double longest_bar = 0;
  table.for_each_row([&](const OutputRow& given) {
    if (all.rows.size() == most_rows) {
      ++all.rows_left_out;
      return;
    }
    Row& row = all.rows.emplace_back(Row{.alarming = given.alarming});
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const bool shown = !table.columns[i].title.empty();
      row.values.push_back(shown ? ShownValue(given.cells[i], table.columns[i], origin_ns)
                                 : Value());
      longest_bar = std::max(longest_bar, row.values.back().bar);
    }
    for (const Remark& remark : given.remarks) row.remarks.push_back(ShownText(remark.text));
  });
  for (size_t i = table.columns.size(); i-- > 0;) {
    const OutputColumn& column = table.columns[i];
    const bool has_values =
        std::ranges::any_of(all.rows, [i](const Row& row) { return !row.values[i].text.empty(); });
    if (has_values)
      all.columns.insert(all.columns.begin(), {ShownText(column.title), column.type, column.bar});
    for (Row& row : all.rows) {
      if (longest_bar > 0) row.values[i].bar /= longest_bar;
      if (!has_values) row.values.erase(row.values.begin() + i);
    }
  }
  return all;
}

std::string ShownText(absl::string_view text, int most_columns) {
  return FitToWidth(EscapeControls(MaskSecrets(text)), most_columns);
}

}  // namespace tracectl
