#pragma once

#include <span>
#include <string>

#include "daemon/sql/rows.h"

namespace tracectl {

struct TableSchema {
  v1::TableScan::Table table;
  const char* name;
  std::span<const TableColumn> columns;
  std::span<const TableColumn> key;  // Those that tell its rows apart.
  double typical_rows;               // For SQLite's planner, to which only the proportions matter.
};

std::span<const TableSchema> AllTableSchemas();
// Null if there is no such table.
const TableSchema* SchemaOf(v1::TableScan::Table table);

std::string NameOfColumn(TableColumn column);
// Their names, with commas between.
std::string ListOfColumns(std::span<const TableColumn> columns);
Datum::Type TypeOfColumn(TableColumn column);

// Whether all events of a track have the same value, or all of a label.
inline bool IsOfTrack(TableColumn column) { return column <= v1::TableScan::COLUMN_SOURCE; }
inline bool IsOfLabel(TableColumn column) {
  return !IsOfTrack(column) && column <= v1::TableScan::COLUMN_ROLE;
}
inline bool IsShared(TableColumn column) { return IsOfTrack(column) || IsOfLabel(column); }

// Whether it holds the id of an event.
bool IsIdColumn(TableColumn column);

// Whether a scan of `table` can give its rows in this order.
bool CanOrder(v1::TableScan::Table table,
              const google::protobuf::RepeatedPtrField<v1::TableScan::Order>& order);

// Whether the scan reads the column.
bool Reads(const v1::TableScan& scan, TableColumn column);

}  // namespace tracectl
