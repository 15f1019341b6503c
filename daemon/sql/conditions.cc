#include "daemon/sql/conditions.h"

#include <sqlite3.h>

#include <algorithm>
#include <string>

namespace tracectl {

Datum DatumOf(const v1::SqlValue& value) {
  if (value.has_text()) return Datum::Text(value.text());
  if (value.has_number()) return Datum::Number(value.number());
  return value.has_integer() ? Datum::Integer(value.integer()) : Datum();
}

bool Passes(const v1::TableScan::Condition& condition, const Datum& datum) {
  using Condition = v1::TableScan::Condition;
  if (datum.type == Datum::kNull) return false;
  switch (condition.test_case()) {
    case Condition::kAnyOf:
      return std::ranges::binary_search(condition.any_of().values(), datum, {}, DatumOf);
    case Condition::kBetween:
      return condition.between().least() <= datum.bits && datum.bits <= condition.between().most();
    case Condition::kLike:
      return sqlite3_strlike(condition.like().c_str(), std::string(datum.text).c_str(), 0) == 0;
    case Condition::kGlob:
      return sqlite3_strglob(condition.glob().c_str(), std::string(datum.text).c_str()) == 0;
    default:
      return true;
  }
}

bool PassesConditions(const v1::TableScan& scan, absl::FunctionRef<bool(TableColumn)> applies,
                      absl::FunctionRef<Datum(TableColumn)> get) {
  return std::ranges::all_of(scan.conditions(), [&](const v1::TableScan::Condition& condition) {
    return !applies(condition.column()) || Passes(condition, get(condition.column()));
  });
}

TimeRange BoundsOf(const v1::TableScan& scan, TableColumn column) {
  TimeRange bounds;
  const auto narrow = [&](int64_t least, int64_t most) {
    bounds = {std::max(bounds.begin_ns, least), std::min(bounds.end_ns, SaturatingAdd(most, 1))};
  };
  for (const v1::TableScan::Condition& condition : scan.conditions()) {
    if (condition.column() != column) continue;
    const auto& values = condition.any_of().values();
    if (!values.empty()) narrow(values.begin()->integer(), values.rbegin()->integer());
    if (condition.has_between()) narrow(condition.between().least(), condition.between().most());
  }
  return bounds;
}

const google::protobuf::RepeatedPtrField<v1::SqlValue>* ValuesOf(const v1::TableScan& scan,
                                                                 TableColumn column) {
  for (const v1::TableScan::Condition& condition : scan.conditions()) {
    if (condition.column() == column && condition.has_any_of()) return &condition.any_of().values();
  }
  return nullptr;
}

}  // namespace tracectl
