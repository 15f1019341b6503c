#include "daemon/sql/scan_plan.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "daemon/model/time.h"
#include "daemon/sql/conditions.h"
#include "daemon/sql/database.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

bool IsLowerBound(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE;
}
bool IsUpperBound(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE;
}
bool IsPatternMatch(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_LIKE || op == SQLITE_INDEX_CONSTRAINT_GLOB;
}

bool CanTest(TableColumn column, int op, QueryWords words) {
  if (TypeOfColumn(column) == Datum::kInteger) {
    return op == SQLITE_INDEX_CONSTRAINT_EQ || IsLowerBound(op) || IsUpperBound(op);
  }
  if (op != SQLITE_INDEX_CONSTRAINT_EQ) return IsPatternMatch(op) && IsShared(column);
  return (IsShared(column) || IsIdColumn(column)) && !words.may_collate;
}

// A guess at the share of the rows that the index still reads.
double ShareRead(const TableSchema& schema, TableColumn column, int op) {
  const bool equal = op == SQLITE_INDEX_CONSTRAINT_EQ;
  switch (column) {
    case v1::TableScan::COLUMN_ID:
      return schema.table == v1::TableScan::TABLE_EVENTS ? 1 / schema.typical_rows : 1;
    case v1::TableScan::COLUMN_FROM_ID:
    case v1::TableScan::COLUMN_TO_ID:
      return 1 / schema.typical_rows;
    case v1::TableScan::COLUMN_LAUNCH:
      return 1;
    case v1::TableScan::COLUMN_PARENT:
      return 1000 / schema.typical_rows;
    case v1::TableScan::COLUMN_START_NS:
    case v1::TableScan::COLUMN_END_NS:
    case v1::TableScan::COLUMN_FROM_NS:
    case v1::TableScan::COLUMN_TO_NS:
      return equal ? 1e-4 : 0.05;
    case v1::TableScan::COLUMN_NAME:
      return equal ? 0.01 : 0.05;
    default:
      return IsShared(column) ? 0.2 : 0.9;
  }
}

// Unset if SQLite would convert the value before it compares, or it is out of range.
std::optional<int64_t> IntegerNear(sqlite3_value* value, bool round_up) {
  if (sqlite3_value_type(value) == SQLITE_INTEGER) return sqlite3_value_int64(value);
  if (sqlite3_value_type(value) != SQLITE_FLOAT) return std::nullopt;
  const double number = sqlite3_value_double(value);
  if (std::abs(number) > 9e18) return std::nullopt;
  return static_cast<int64_t>(round_up ? std::ceil(number) : std::floor(number));
}

// Returns false if the index cannot look for the value.
bool AddValue(TableColumn column, sqlite3_value* value, v1::TableScan::Condition::Values* list) {
  if (sqlite3_value_type(value) == SQLITE_NULL) return true;
  if (TypeOfColumn(column) == Datum::kText) {
    if (sqlite3_value_type(value) != SQLITE_TEXT) return false;
    list->add_values()->set_text(ToValidUtf8(TextOfValue(value)));
    return true;
  }
  const std::optional<int64_t> integer = IntegerNear(value, /*round_up=*/false);
  if (integer) list->add_values()->set_integer(*integer);
  return integer.has_value();
}

bool AddValues(TableColumn column, sqlite3_value* values, v1::TableScan::Condition::Values* list) {
  sqlite3_value* value = nullptr;
  int result = sqlite3_vtab_in_first(values, &value);
  for (; result == SQLITE_OK; result = sqlite3_vtab_in_next(values, &value)) {
    if (!AddValue(column, value, list)) return false;
  }
  auto& added = *list->mutable_values();
  std::sort(added.pointer_begin(), added.pointer_end(),
            [](const v1::SqlValue* a, const v1::SqlValue* b) { return DatumOf(*a) < DatumOf(*b); });
  added.erase(std::ranges::unique(added, {}, DatumOf).begin(), added.end());
  return result == SQLITE_DONE;
}

bool SetBound(int op, sqlite3_value* value, v1::TableScan::Condition::Bounds* bounds) {
  const std::optional<int64_t> bound = IntegerNear(value, /*round_up=*/IsUpperBound(op));
  if (!bound) return false;
  bounds->set_least(IsLowerBound(op) ? *bound : kMinTime);
  bounds->set_most(IsUpperBound(op) ? *bound : kMaxTime);
  return true;
}

bool SetPattern(int op, sqlite3_value* value, v1::TableScan::Condition* condition) {
  if (sqlite3_value_type(value) != SQLITE_TEXT || sqlite3_value_bytes(value) > kMaxPatternBytes) {
    return false;
  }
  *(op == SQLITE_INDEX_CONSTRAINT_LIKE ? condition->mutable_like() : condition->mutable_glob()) =
      ToValidUtf8(TextOfValue(value));
  return true;
}

}  // namespace

QueryWords::QueryWords(absl::string_view query) {
  std::string words = absl::AsciiStrToLower(query);
  std::ranges::replace_if(words, std::not_fn(absl::ascii_isalpha), ' ');
  const auto has = [&](absl::string_view word) { return absl::StrContains(words, word); };
  may_read_keys = has(" or ") || has(" right ") || has(" full ");
  may_collate = has(" collate ");
}

ScanPlan::ScanPlan(const TableSchema& schema, QueryWords words, sqlite3_index_info* info) {
  scan_.set_table(schema.table);
  uint64_t used = info->colUsed;
  double rows = schema.typical_rows;
  bool by_id = false;
  for (int i = 0; i < info->nConstraint; ++i) {
    const auto& offered = info->aConstraint[i];
    if (offered.usable == 0 || offered.iColumn < 0) continue;
    const TableColumn column = schema.columns[offered.iColumn];
    if (!CanTest(column, offered.op, words)) continue;
    constraints_.push_back({column, offered.op, sqlite3_vtab_in(info, i, 1) != 0});
    info->aConstraintUsage[i].argvIndex = constraints_.size();
    used |= uint64_t{1} << offered.iColumn;
    rows *= ShareRead(schema, column, offered.op);
    by_id |= column == v1::TableScan::COLUMN_ID;
  }
  for (const auto& by : std::span(info->aOrderBy, by_id ? 0 : info->nOrderBy)) {
    v1::TableScan::Order& order = *scan_.add_order();
    order.set_column(by.iColumn < 0 ? v1::TableScan::COLUMN_ID : schema.columns[by.iColumn]);
    order.set_descending(by.desc != 0);
    if (by.iColumn >= 0) used |= uint64_t{1} << by.iColumn;
  }
  if (!CanOrder(schema.table, scan_.order())) scan_.clear_order();
  info->orderByConsumed = scan_.order().empty() ? 0 : 1;
  const bool with_key = words.may_read_keys && scan_.order().empty();
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    const bool is_key = std::ranges::count(schema.key, schema.columns[i]) > 0;
    if ((used >> i & 1) != 0 || (with_key && is_key)) scan_.add_columns(schema.columns[i]);
  }
  // A scan by id begins at once, and any other first finds its strips.
  constexpr double kCostToBegin = 100;
  info->estimatedRows = std::max(1.0, rows);
  info->estimatedCost = std::max(1.0, rows) + (by_id ? 0 : kCostToBegin);
}

bool ScanPlan::SetConditions(std::span<sqlite3_value*> arguments, v1::TableScan* scan) const {
  scan->clear_conditions();
  for (size_t i = 0; i < constraints_.size(); ++i) {
    const auto [column, op, is_list] = constraints_[i];
    if (!is_list && sqlite3_value_type(arguments[i]) == SQLITE_NULL) return false;
    v1::TableScan::Condition& condition = *scan->add_conditions();
    condition.set_column(column);
    bool usable = false;
    if (op == SQLITE_INDEX_CONSTRAINT_EQ) {
      usable = (is_list ? AddValues : AddValue)(column, arguments[i], condition.mutable_any_of());
      if (usable && condition.any_of().values().empty()) return false;
    } else {
      usable = IsPatternMatch(op) ? SetPattern(op, arguments[i], &condition)
                                  : SetBound(op, arguments[i], condition.mutable_between());
    }
    if (!usable) scan->mutable_conditions()->RemoveLast();
  }
  return true;
}

}  // namespace tracectl
