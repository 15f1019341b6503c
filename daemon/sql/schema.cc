#include "daemon/sql/schema.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

using v1::TableScan;

constexpr TableColumn kEventColumns[] = {
    TableScan::COLUMN_START_NS, TableScan::COLUMN_DUR_NS, TableScan::COLUMN_END_NS,
    TableScan::COLUMN_SELF_NS,  TableScan::COLUMN_GPU_NS, TableScan::COLUMN_VALUE,
    TableScan::COLUMN_NAME,     TableScan::COLUMN_CAT,    TableScan::COLUMN_ROLE,
    TableScan::COLUMN_KIND,     TableScan::COLUMN_STEP,   TableScan::COLUMN_RUN,
    TableScan::COLUMN_HOST,     TableScan::COLUMN_RANK,   TableScan::COLUMN_PROCESS,
    TableScan::COLUMN_TRACK,    TableScan::COLUMN_DEVICE, TableScan::COLUMN_SOURCE,
    TableScan::COLUMN_FROM_LOG, TableScan::COLUMN_ID,     TableScan::COLUMN_PARENT,
    TableScan::COLUMN_LAUNCH,   TableScan::COLUMN_ARGS};
constexpr TableColumn kFlowColumns[] = {TableScan::COLUMN_FROM_NS, TableScan::COLUMN_TO_NS,
                                        TableScan::COLUMN_NAME,    TableScan::COLUMN_CAT,
                                        TableScan::COLUMN_RUN,     TableScan::COLUMN_HOST,
                                        TableScan::COLUMN_RANK,    TableScan::COLUMN_SOURCE,
                                        TableScan::COLUMN_FROM_ID, TableScan::COLUMN_TO_ID};
constexpr TableColumn kStepColumns[] = {
    TableScan::COLUMN_STEP,   TableScan::COLUMN_ATTEMPT,  TableScan::COLUMN_START_NS,
    TableScan::COLUMN_DUR_NS, TableScan::COLUMN_END_NS,   TableScan::COLUMN_GPU_NS,
    TableScan::COLUMN_RUN,    TableScan::COLUMN_HOST,     TableScan::COLUMN_RANK,
    TableScan::COLUMN_SOURCE, TableScan::COLUMN_FROM_LOG, TableScan::COLUMN_ID};

constexpr TableColumn kEventKey[] = {TableScan::COLUMN_ID};
constexpr TableColumn kFlowKey[] = {TableScan::COLUMN_FROM_ID, TableScan::COLUMN_TO_ID,
                                    TableScan::COLUMN_NAME, TableScan::COLUMN_CAT};

constexpr TableSchema kSchemas[] = {
    {TableScan::TABLE_EVENTS, "events", kEventColumns, kEventKey, 1e7},
    {TableScan::TABLE_FLOWS, "flows", kFlowColumns, kFlowKey, 1e6},
    {TableScan::TABLE_STEPS, "steps", kStepColumns, kEventKey, 1e3}};

}  // namespace

std::span<const TableSchema> AllTableSchemas() { return kSchemas; }

const TableSchema* SchemaOf(TableScan::Table table) {
  const TableSchema* found = std::ranges::find(kSchemas, table, &TableSchema::table);
  return found == std::end(kSchemas) ? nullptr : found;
}

std::string ListOfColumns(std::span<const TableColumn> columns) {
  return absl::StrJoin(columns, ", ",
                       [](std::string* out, TableColumn column) { *out += NameOfColumn(column); });
}

std::string NameOfColumn(TableColumn column) {
  return absl::AsciiStrToLower(absl::StripPrefix(TableScan::Column_Name(column), "COLUMN_"));
}

Datum::Type TypeOfColumn(TableColumn column) {
  if (column == TableScan::COLUMN_VALUE) return Datum::kNumber;
  if (column == TableScan::COLUMN_RANK || column == TableScan::COLUMN_FROM_LOG)
    return Datum::kInteger;
  const bool text = IsShared(column) || IsIdColumn(column) || column == TableScan::COLUMN_ARGS;
  return text ? Datum::kText : Datum::kInteger;
}

bool IsIdColumn(TableColumn column) {
  return column == TableScan::COLUMN_ID || column == TableScan::COLUMN_PARENT ||
         column == TableScan::COLUMN_LAUNCH || column == TableScan::COLUMN_FROM_ID ||
         column == TableScan::COLUMN_TO_ID;
}

bool CanOrder(TableScan::Table table,
              const google::protobuf::RepeatedPtrField<TableScan::Order>& order) {
  if (table != TableScan::TABLE_EVENTS) return order.empty();
  if (order.size() == 1 && order[0].column() == TableScan::COLUMN_START_NS) {
    return !order[0].descending();
  }
  return std::ranges::all_of(order, IsShared, &TableScan::Order::column);
}

bool Reads(const TableScan& scan, TableColumn column) {
  return std::ranges::find(scan.columns(), column) != scan.columns().end();
}

}  // namespace tracectl
