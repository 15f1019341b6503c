#pragma once

#include <sqlite3.h>

#include <deque>
#include <functional>

#include "absl/status/status.h"
#include "daemon/sql/scan_plan.h"
#include "util/cancellation.h"

namespace tracectl {

// Shows some Tables to one SQLite connection, which must be closed before this goes.
class VirtualTables {
 public:
  // Adds to a scan what it needs from outside the tables.
  using CompleteScan = std::function<absl::Status(v1::TableScan*)>;

  // `tables` and `cancellation` are borrowed.
  VirtualTables(Tables* tables, QueryWords words, CompleteScan complete,
                const Cancellation& cancellation);

  void AddTo(sqlite3* database);

  // Why a scan interrupted the query.
  const absl::Status& status() const { return status_; }

 private:
  struct Table;
  struct Cursor;
  struct Binding {
    VirtualTables* owner;
    const TableSchema* schema;
  };

  static const sqlite3_module& Module();

  Tables* const tables_;
  const QueryWords words_;
  const CompleteScan complete_;
  const Cancellation& cancellation_;
  std::deque<Binding> bindings_;
  std::deque<ScanPlan> plans_;
  absl::Status status_;
};

}  // namespace tracectl
