#include "present/tables/sql_table.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "present/display_text.h"

namespace tracectl {
namespace {

// "max(e.dur_ns)" and "dur_ns_2" hold what "dur_ns" does, and "dur_ns / 1000" does not.
std::string PlainColumnName(absl::string_view written) {
  const std::string lower = absl::AsciiStrToLower(written);
  absl::string_view name = lower;
  for (const absl::string_view call : {"sum(", "total(", "avg(", "min(", "max(", "median("}) {
    if (absl::ConsumePrefix(&name, call)) absl::ConsumeSuffix(&name, ")");
  }
  if (absl::ConsumePrefix(&name, "percentile(") && name.find(')') + 1 == name.size()) {
    name = name.substr(0, name.rfind(','));
  }
  if (name.find_first_of("()+-*/%,<>=") != absl::string_view::npos) return "";
  name.remove_prefix(name.rfind('.') + 1);
  if (name.size() > 2 && name[name.size() - 2] == '_' && absl::ascii_isdigit(name.back())) {
    name.remove_suffix(2);
  }
  return std::string(name);
}

ColumnType TypeOfSqlColumn(const v1::SqlBatch& first, int column) {
  const std::string name = PlainColumnName(first.columns(column).name());
  const auto is_any_of = [&](std::initializer_list<absl::string_view> words) {
    return std::ranges::any_of(words, [&](absl::string_view word) {
      return name == word || absl::EndsWith(name, "_" + std::string(word));
    });
  };
  if (first.columns(column).json()) return ColumnType::kJson;
  bool has_text = false;
  bool has_dates = false;
  for (const v1::SqlBatch::Row& row : first.rows()) {
    constexpr int64_t kTenYearsNs = int64_t{10} * 365 * 86'400 * 1'000'000'000;
    if (column >= row.values_size()) continue;
    has_text |= row.values(column).has_text();
    has_dates |= row.values(column).integer() > kTenYearsNs;
  }
  if (has_text) {
    if (is_any_of({"name"})) return ColumnType::kName;
    if (is_any_of({"source"})) return ColumnType::kPath;
    return is_any_of({"id", "parent", "launch"}) ? ColumnType::kWord : ColumnType::kText;
  }
  if (!is_any_of({"ns"})) return ColumnType::kInteger;
  return has_dates || is_any_of({"start_ns", "end_ns", "from_ns", "to_ns"}) ? ColumnType::kEventTime
                                                                            : ColumnType::kDuration;
}

Cell CellOfSqlValue(const v1::SqlValue& value) {
  if (value.has_text()) return value.text();
  if (value.has_number()) return value.number();
  return Cell::If(value.has_integer(), value.integer());
}

}  // namespace

OutputTable SqlTable(const v1::SqlBatch& first, const v1::SqlBatch& batch) {
  // Each column comes twice, for scripts and for people, who see an average time as a time too.
  OutputTable table;
  std::vector<bool> is_time;
  for (int i = 0; i < first.columns_size(); ++i) {
    const std::string& name = first.columns(i).name();
    const ColumnType type = TypeOfSqlColumn(first, i);
    table.columns.push_back({name, "", type});
    table.columns.push_back({"", EscapeControls(name), type});
    is_time.push_back(type == ColumnType::kDuration || type == ColumnType::kEventTime);
  }
  table.for_each_row = [&batch, is_time](RowSink sink) {
    std::vector<Cell> cells;
    for (const v1::SqlBatch::Row& row : batch.rows()) {
      cells.assign(2 * is_time.size(), Cell());
      for (size_t i = 0; i < std::min<size_t>(is_time.size(), row.values_size()); ++i) {
        const v1::SqlValue& value = row.values(i);
        const bool rounds = is_time[i] && value.has_number() && std::abs(value.number()) < 9e18;
        cells[2 * i] = CellOfSqlValue(value);
        cells[2 * i + 1] = rounds ? Cell(std::llround(value.number())) : cells[2 * i];
      }
      sink({.cells = cells});
    }
  };
  return table;
}

}  // namespace tracectl
