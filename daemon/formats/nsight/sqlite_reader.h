#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/nsight/sqlite_file.h"
#include "daemon/model/diagnostics.h"

namespace tracectl {

// A row's values, in the order that their columns were asked for. Valid during its visit.
class SqliteRow {
 public:
  explicit SqliteRow(sqlite3_value** id_and_values) : values_(id_and_values + 1) {}

  int64_t id() const { return sqlite3_value_int64(values_[-1]); }

  int type(int column) const { return sqlite3_value_type(values_[column]); }
  bool Has(int column) const { return type(column) != SQLITE_NULL; }
  // Null gives 0 or no text. Text is unchecked, and may hold NULs.
  int64_t Integer(int column) const { return sqlite3_value_int64(values_[column]); }
  double Real(int column) const { return sqlite3_value_double(values_[column]); }
  absl::string_view Text(int column) const {
    const auto* const text = reinterpret_cast<const char*>(sqlite3_value_text(values_[column]));
    return {text, static_cast<size_t>(sqlite3_value_bytes(values_[column]))};
  }

 private:
  sqlite3_value** values_;
};

// Both ends count.
struct RowIds {
  // Fewer, if the ids run out.
  static RowIds From(int64_t first, int64_t count) {
    return {first, first > INT64_MAX - count ? INT64_MAX : first + count - 1};
  }
  std::optional<int64_t> after() const {
    return last == INT64_MAX ? std::nullopt : std::optional(last + 1);
  }

  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;
};

// Some columns of a table. One that the table lacks is null, and a table that is absent is empty.
struct SqliteColumns {
  absl::string_view table;
  // Names with spaces between them. "a|b" is the first of the two that is not null.
  absl::string_view names;
  absl::string_view condition = "TRUE";  // In SQL.
};

// Reads the plain tables of an untrusted database, on a connection of its own. Rows that are
// damaged are skipped and counted in diagnostics(). Whatever else goes wrong, such as a view in a
// table's place, fails the SqliteFile. Not thread-safe.
class SqliteReader {
 public:
  using Visitor = absl::FunctionRef<void(SqliteRow)>;

  static absl::StatusOr<std::unique_ptr<SqliteReader>> Open(SqliteFile& file);

  // Visits rows in the order of their ids, and may be called from a visit of other columns.
  // `columns` is remembered by its address, so it must be a constant.
  void Scan(const SqliteColumns& columns, Visitor visit, RowIds ids = {});

  // The first id in their table that is at least `from`, and can be reached.
  std::optional<int64_t> NextId(const SqliteColumns& columns, int64_t from);

  // The names of the plain tables. Like those of their columns, they are unchecked.
  const std::set<std::string, std::less<>>& tables() const { return tables_; }
  // These two fail nothing: a table that is not plain has no columns, and a damaged one no rows.
  std::set<std::string, std::less<>> ColumnsOf(absl::string_view table);
  bool HasRows(absl::string_view table);

  Diagnostics& diagnostics() { return diagnostics_; }
  // Counts a loss at the page that was read last.
  void NoteLoss(const DiagnosticKind& kind);

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;
  struct Visit;

  SqliteReader(SqliteFile& file, sqlite3* connection)
      : file_(file), connection_(connection, sqlite3_close) {}

  static void VisitRow(sqlite3_context* context, int count, sqlite3_value** values);

  absl::Status ListTables();
  Statement Prepare(const std::string& sql);  // Null if it fails.
  Statement PrepareScan(const SqliteColumns& columns);
  sqlite3_stmt* ScanOf(const SqliteColumns& columns);  // Null if there is nothing to read.

  SqliteFile& file_;
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_;
  std::set<std::string, std::less<>> tables_;
  std::set<std::string, std::less<>> other_objects_;
  std::map<const SqliteColumns*, Statement> scans_;
  Visit* visit_ = nullptr;  // Of the innermost Scan().
  Diagnostics diagnostics_;
};

}  // namespace tracectl
