#pragma once

#include <sqlite3.h>

#include <span>
#include <vector>

#include "daemon/sql/schema.h"

namespace tracectl {

// What SQLite does not tell a table, and only the words of a query give away.
struct QueryWords {
  explicit QueryWords(absl::string_view query);

  // For OR and for RIGHT and FULL joins, it reads a table's key without having asked for it.
  bool may_read_keys = false;
  // It offers `a = 'x' COLLATE NOCASE OR a = 'y'` as a list of values, without the collation.
  bool may_collate = false;
};

// One way to scan a table, as offered to SQLite's planner. SQLite tests every row again, so a
// condition may be looser than the query's, or left out.
class ScanPlan {
 public:
  // Answers xBestIndex.
  ScanPlan(const TableSchema& schema, QueryWords words, sqlite3_index_info* info);

  // As yet without conditions.
  const v1::TableScan& scan() const { return scan_; }

  // Replaces the conditions of `scan` with those of xFilter's arguments. Returns false if no row
  // can pass.
  bool SetConditions(std::span<sqlite3_value*> arguments, v1::TableScan* scan) const;

 private:
  struct Constraint {
    TableColumn column;
    int op;
    bool is_list;
  };

  v1::TableScan scan_;
  std::vector<Constraint> constraints_;
};

}  // namespace tracectl
