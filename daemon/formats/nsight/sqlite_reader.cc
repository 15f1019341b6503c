#include "daemon/formats/nsight/sqlite_reader.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "daemon/formats/nsight/nsight_diagnostics.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

std::string SqlName(absl::string_view name) {
  return absl::StrCat("\"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "\"");
}

// Going by row ids and by no index, SQLite neither sorts nor builds anything.
std::string FromTable(absl::string_view table) {
  return absl::StrCat(" FROM ", SqlName(table), " NOT INDEXED WHERE _rowid_ ");
}

absl::string_view ColumnText(sqlite3_stmt* statement, int column) {
  return absl::NullSafeStringView(
      reinterpret_cast<const char*>(sqlite3_column_text(statement, column)));
}

}  // namespace

struct SqliteReader::Visit {
  Visitor visitor;
  RowIds ids;
  std::optional<int64_t> previous_id;
};

absl::StatusOr<std::unique_ptr<SqliteReader>> SqliteReader::Open(SqliteFile& file) {
  ASSIGN_OR_RETURN(sqlite3* const connection, file.Connect());
  std::unique_ptr<SqliteReader> reader(new SqliteReader(file, connection));
  // An aggregate is handed its rows in half the time that stepping through them takes.
  sqlite3_create_function(connection, "visit", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, reader.get(),
                          nullptr, VisitRow, [](sqlite3_context*) {});
  sqlite3_exec(connection, "PRAGMA cell_size_check = ON; PRAGMA cache_size = -256; BEGIN", nullptr,
               nullptr, nullptr);
  RETURN_IF_ERROR(reader->ListTables());
  return reader;
}

absl::Status SqliteReader::ListTables() {
  const Statement list = Prepare("SELECT name, type = 'table' AND rootpage > 0 FROM sqlite_schema");
  int result = SQLITE_CORRUPT;
  while (list != nullptr && (result = sqlite3_step(list.get())) == SQLITE_ROW) {
    (sqlite3_column_int(list.get(), 1) ? tables_ : other_objects_)
        .emplace(ColumnText(list.get(), 0));
  }
  RETURN_IF_ERROR(file_.status());
  if (result == SQLITE_DONE) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("byte ", SqliteFile::LastRead(connection_.get()),
                   ": the database's list of tables is damaged; export the report again"));
}

std::set<std::string, std::less<>> SqliteReader::ColumnsOf(absl::string_view table) {
  constexpr int kName = 1;
  constexpr int kHidden = 6;
  if (!tables_.contains(table)) return {};
  std::set<std::string, std::less<>> columns;
  const Statement list = Prepare(absl::StrCat("PRAGMA table_xinfo(", SqlName(table), ")"));
  while (list != nullptr && sqlite3_step(list.get()) == SQLITE_ROW) {
    const absl::string_view name = ColumnText(list.get(), kName);
    // A hidden column is computed by the file's own SQL.
    if (sqlite3_column_int(list.get(), kHidden) != 0 || absl::EqualsIgnoreCase(name, "_rowid_")) {
      return {};
    }
    columns.emplace(name);
  }
  return columns;
}

bool SqliteReader::HasRows(absl::string_view table) {
  const Statement any = Prepare(absl::StrCat("SELECT 1 FROM ", SqlName(table), " LIMIT 1"));
  return any != nullptr && sqlite3_step(any.get()) == SQLITE_ROW;
}

SqliteReader::Statement SqliteReader::PrepareScan(const SqliteColumns& columns) {
  const auto present = ColumnsOf(columns.table);
  if (present.empty()) return {nullptr, sqlite3_finalize};
  std::string sql = "SELECT visit(_rowid_";
  for (const absl::string_view choice : absl::StrSplit(columns.names, ' ')) {
    std::vector<std::string> names;
    for (const absl::string_view name : absl::StrSplit(choice, '|')) {
      if (present.contains(name)) names.push_back(SqlName(name));
    }
    if (names.empty()) names.emplace_back("NULL");
    absl::StrAppend(&sql, names.size() > 1 ? ", coalesce(" : ", (", absl::StrJoin(names, ", "),
                    ")");
  }
  return Prepare(absl::StrCat(sql, ")", FromTable(columns.table), "BETWEEN ? AND ? AND (",
                              columns.condition, ")"));
}

sqlite3_stmt* SqliteReader::ScanOf(const SqliteColumns& columns) {
  if (const auto known = scans_.find(&columns); known != scans_.end()) return known->second.get();
  sqlite3_stmt* const scan = scans_.emplace(&columns, PrepareScan(columns)).first->second.get();
  if (scan == nullptr &&
      (tables_.contains(columns.table) || other_objects_.contains(columns.table))) {
    file_.Fail(absl::InvalidArgumentError(
        absl::StrCat(columns.table,
                     " is not a plain table as nsys writes it, and SQL from a file is never run; "
                     "export the report again")));
  }
  return scan;
}

void SqliteReader::Scan(const SqliteColumns& columns, Visitor visit, RowIds ids) {
  sqlite3_stmt* const scan = ScanOf(columns);
  if (scan == nullptr) return;
  Visit inner = {visit, ids};
  Visit* const outer = std::exchange(visit_, &inner);
  sqlite3_bind_int64(scan, 1, ids.first);
  sqlite3_bind_int64(scan, 2, ids.last);
  if (sqlite3_step(scan) != SQLITE_ROW) NoteLoss(nsight_diagnostics::kDamagedRows);
  sqlite3_reset(scan);
  visit_ = outer;
}

void SqliteReader::VisitRow(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  Visit& visit = *static_cast<SqliteReader*>(sqlite3_user_data(context))->visit_;
  const SqliteRow row(values);
  const int64_t id = row.id();
  // A damaged tree may lead to one page again and again.
  if (id < visit.ids.first || id <= visit.previous_id) {
    return sqlite3_result_error(context, "rows out of order", -1);
  }
  visit.previous_id = id;
  visit.visitor(row);
}

std::optional<int64_t> SqliteReader::NextId(const SqliteColumns& columns, int64_t from) {
  if (ScanOf(columns) == nullptr) return std::nullopt;
  const Statement seek =
      Prepare(absl::StrCat("SELECT _rowid_", FromTable(columns.table), ">= ? LIMIT 1"));
  // Ever longer strides get past damage of any size in few tries.
  for (uint64_t stride = 1; seek != nullptr && stride != 0; stride *= 2) {
    sqlite3_bind_int64(seek.get(), 1, from);
    const int result = sqlite3_step(seek.get());
    if (result == SQLITE_DONE) break;
    const int64_t id = sqlite3_column_int64(seek.get(), 0);
    if (result == SQLITE_ROW && id >= from) return id;
    if (stride == 1) NoteLoss(nsight_diagnostics::kDamagedRows);
    sqlite3_reset(seek.get());
    if (__builtin_add_overflow(from, stride, &from)) break;
  }
  return std::nullopt;
}

void SqliteReader::NoteLoss(const DiagnosticKind& kind) {
  diagnostics_.Add(kind, {SqliteFile::LastRead(connection_.get())});
}

SqliteReader::Statement SqliteReader::Prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr);
  return {statement, sqlite3_finalize};
}

}  // namespace tracectl
