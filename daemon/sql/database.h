#pragma once

#include <sqlite3.h>

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "util/cancellation.h"

namespace tracectl {

inline constexpr int kMaxQueryBytes = 1'000'000;
// Of one value, and of one row that is sorted.
inline constexpr int kMaxValueBytes = 32'000'000;
inline constexpr int kMaxPatternBytes = 10'000;

// How a column of JSON is declared. SQLite takes it for text.
inline constexpr char kJsonType[] = "JSON TEXT";

struct SqliteCloser {
  void operator()(sqlite3* database) const { sqlite3_close(database); }
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};
using SqlDatabase = std::unique_ptr<sqlite3, SqliteCloser>;
using SqlStatement = std::unique_ptr<sqlite3_stmt, SqliteCloser>;

// An empty database that can reach no file, and whose statements `cancellation` interrupts, which
// is borrowed.
absl::StatusOr<SqlDatabase> OpenSealedDatabase(const Cancellation& cancellation);

// InvalidArgument unless `query` is one statement that only reads.
absl::StatusOr<SqlStatement> PrepareQuery(sqlite3* database, absl::string_view query);

// What the database's last call failed of, for the author of the query.
absl::Status LastSqlError(sqlite3* database);

// Converts the value to text, which lasts as long as the value.
absl::string_view TextOfValue(sqlite3_value* value);

}  // namespace tracectl
