#include "daemon/sql/database.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/sql/functions.h"
#include "daemon/sql/schema.h"
#include "daemon/sql/sql_memory.h"
#include "util/text/units.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr char kOnlyReads[] = "SQL here only reads; write one SELECT, which may begin with WITH";

// For what SQLite does not count as writing, though it reaches outside or changes the limits.
int Authorize(void* /*data*/, int action, const char* first, const char* second,
              const char* /*database*/, const char* /*view*/) {
  switch (action) {
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
      return SQLITE_DENY;
    case SQLITE_PRAGMA:
      return absl::EqualsIgnoreCase(first, "table_info") ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_FUNCTION:
      return absl::EqualsIgnoreCase(second, "load_extension") ||
                     absl::EqualsIgnoreCase(second, "fts3_tokenizer")
                 ? SQLITE_DENY
                 : SQLITE_OK;
    default:
      return SQLITE_OK;
  }
}

std::string ListOfTables() {
  return absl::StrJoin(AllTableSchemas(), "", [](std::string* out, const TableSchema& schema) {
    absl::StrAppend(out, "\n  ", schema.name, ": ", ListOfColumns(schema.columns));
  });
}

// SQLite tells these errors apart by their words alone.
std::string RemedyFor(absl::string_view error) {
  if (absl::StartsWith(error, "no such column")) {
    return absl::StrCat("; a text takes 'single quotes', and the columns are:", ListOfTables());
  }
  if (absl::StartsWith(error, "no such table")) {
    return absl::StrCat("; the tables are:", ListOfTables());
  }
  return absl::EndsWith(error, "may not be modified") ? absl::StrCat("; ", kOnlyReads) : "";
}

std::string PositionIn(absl::string_view query, int offset) {
  if (offset < 0) return "";
  const absl::string_view before = query.substr(0, offset);
  const absl::string_view line = before.substr(before.rfind('\n') + 1);
  const auto begins_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return absl::StrCat("line ", std::ranges::count(before, '\n') + 1, ", column ",
                      std::ranges::count_if(line, begins_character) + 1, " of the query: ");
}

}  // namespace

absl::StatusOr<SqlDatabase> OpenSealedDatabase(const Cancellation& cancellation) {
  constexpr int kInstructionsPerCheck = 2000;
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  SqlDatabase database(opened);
  if (result != SQLITE_OK ||
      sqlite3_exec(opened, "PRAGMA temp_store = MEMORY", nullptr, nullptr, nullptr) != SQLITE_OK) {
    return LastSqlError(opened);
  }
  std::array<const char*, 3> kept_modules = {"json_each", "json_tree", nullptr};
  sqlite3_drop_modules(opened, kept_modules.data());
  // Otherwise a misspelt "column" is a text, and the answer is silently wrong.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, kMaxValueBytes);
  sqlite3_limit(opened, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, kMaxPatternBytes);
  sqlite3_set_authorizer(opened, Authorize, nullptr);
  sqlite3_progress_handler(
      opened, kInstructionsPerCheck,
      [](void* data) { return static_cast<const Cancellation*>(data)->requested() ? 1 : 0; },
      const_cast<Cancellation*>(&cancellation));
  AddSqlFunctions(opened);
  return database;
}

absl::StatusOr<SqlStatement> PrepareQuery(sqlite3* database, absl::string_view query) {
  if (query.size() > kMaxQueryBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("the query is longer than ", FormatBytes(kMaxQueryBytes), "; shorten it"));
  }
  if (absl::StrContains(query, '\0')) {
    return absl::InvalidArgumentError("the query holds a NUL byte; save it as UTF-8");
  }
  SqlStatement found;
  for (const char* rest = query.begin(); rest < query.end();) {
    const int begin = rest - query.begin();
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(database, rest, query.end() - rest, &prepared, &rest) != SQLITE_OK) {
      const absl::Status error = LastSqlError(database);
      const int offset = sqlite3_error_offset(database);
      // Such as .tables, SHOW TABLES or DESCRIBE, which other tools have.
      if (begin == 0 && offset == 0) {
        return absl::InvalidArgumentError(
            absl::StrCat(kOnlyReads, ". The tables are:", ListOfTables()));
      }
      return absl::Status(
          error.code(),
          absl::StrCat(PositionIn(query, offset < 0 ? -1 : begin + offset), error.message()));
    }
    if (prepared == nullptr) continue;  // A comment, or a lone semicolon.
    const bool second = std::exchange(found, SqlStatement(prepared)) != nullptr;
    if (sqlite3_stmt_readonly(prepared) == 0 || sqlite3_column_count(prepared) == 0) {
      return absl::InvalidArgumentError(kOnlyReads);
    }
    if (second) return absl::InvalidArgumentError("the query has several statements; give one");
  }
  if (found == nullptr) return absl::InvalidArgumentError("the query is empty; write a SELECT");
  return found;
}

absl::Status LastSqlError(sqlite3* database) {
  const std::string error = ToValidUtf8(sqlite3_errmsg(database));
  switch (sqlite3_errcode(database)) {
    case SQLITE_NOMEM:
      return absl::ResourceExhaustedError(absl::StrCat(
          "the query needs more than the ", FormatBytes(kSqlMemoryBytes),
          " that running queries share; let fewer rows through WHERE, give ORDER BY a LIMIT, or "
          "group by columns such as name, cat, rank and track, which takes no sorting"));
    case SQLITE_TOOBIG:
      return absl::ResourceExhaustedError(
          absl::StrCat("a value or a row is larger than ", FormatBytes(kMaxValueBytes)));
    case SQLITE_AUTH:
      return absl::InvalidArgumentError(kOnlyReads);
    default:
      return absl::InvalidArgumentError(absl::StrCat(error, RemedyFor(error)));
  }
}

absl::string_view TextOfValue(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return text == nullptr ? "" : absl::string_view(text, sqlite3_value_bytes(value));
}

}  // namespace tracectl
