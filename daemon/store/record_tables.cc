#include "daemon/store/record_tables.h"

#include <isa-l/crc.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr char kDatabaseFile[] = "catalog.db";
constexpr const char* kTableNames[] = {"sources", "layouts", "segments", "settings"};

// Seeded with the id, so that a damaged id is noticed too.
uint32_t RowChecksum(uint64_t id, absl::string_view bytes) {
  return crc32_gzip_refl(id ^ (id >> 32), reinterpret_cast<const unsigned char*>(bytes.data()),
                         bytes.size());
}

}  // namespace

absl::StatusOr<std::unique_ptr<RecordTables>> RecordTables::Open(FileSystem* file_system) {
  std::unique_ptr<RecordTables> tables(new RecordTables(file_system));
  RETURN_IF_ERROR(tables->Connect());
  return tables;
}

absl::Status RecordTables::SetAside(FileSystem* file_system) {
  // The write-ahead log goes first: it must never be replayed into a new database.
  for (const char* suffix : {"-wal", ""}) {
    const absl::Status status = file_system->Rename(absl::StrCat(kDatabaseFile, suffix),
                                                    absl::StrCat("damaged.db", suffix));
    if (!status.ok() && !absl::IsNotFound(status)) return status;
  }
  return file_system->SyncNames();
}

RecordTables::~RecordTables() {
  statements_ = {};
  sqlite3_close(database_);
}

absl::Status RecordTables::Connect() {
  constexpr int kFlags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  RETURN_IF_ERROR(Check(sqlite3_open_v2(kDatabaseFile, &database_, kFlags, vfs_.name())));
  RETURN_IF_ERROR(
      Execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY;"
              "PRAGMA synchronous = FULL; PRAGMA auto_vacuum = FULL; PRAGMA secure_delete = OFF;"
              "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304;"
              "PRAGMA cell_size_check = ON; BEGIN"));
  for (size_t i = 0; i < statements_.size(); ++i) {
    const auto sql = [&](absl::string_view text) { return absl::Substitute(text, kTableNames[i]); };
    RETURN_IF_ERROR(Execute(
        sql("CREATE TABLE IF NOT EXISTS $0 (id INTEGER PRIMARY KEY, crc INTEGER, bytes BLOB)")));
    ASSIGN_OR_RETURN(statements_[i].scan, Prepare(sql("SELECT id, crc, bytes FROM $0")));
    ASSIGN_OR_RETURN(statements_[i].put, Prepare(sql("REPLACE INTO $0 VALUES (?, ?, ?)")));
    ASSIGN_OR_RETURN(statements_[i].erase, Prepare(sql("DELETE FROM $0 WHERE id = ?")));
  }
  return Execute("COMMIT");
}

absl::Status RecordTables::Scan(
    RecordTable table, absl::FunctionRef<void(uint64_t, std::optional<absl::string_view>)> visit) {
  sqlite3_stmt* scan = StatementsOf(table).scan.get();
  while (sqlite3_step(scan) == SQLITE_ROW) {
    const uint64_t id = sqlite3_column_int64(scan, 0);
    const auto* data = static_cast<const char*>(sqlite3_column_blob(scan, 2));
    const absl::string_view bytes(data, sqlite3_column_bytes(scan, 2));
    const bool intact = sqlite3_column_int64(scan, 1) == RowChecksum(id, bytes);
    visit(id, intact ? std::optional(bytes) : std::nullopt);
  }
  return Check(sqlite3_reset(scan));
}

absl::Status RecordTables::Transact(absl::FunctionRef<absl::Status()> changes) {
  absl::Status status = Execute("BEGIN");
  if (status.ok()) status = changes();
  if (status.ok()) status = Execute("COMMIT");
  if (sqlite3_get_autocommit(database_) == 0) Execute("ROLLBACK").IgnoreError();
  return status;
}

absl::Status RecordTables::Put(RecordTable table, uint64_t id, absl::string_view bytes) {
  sqlite3_stmt* put = StatementsOf(table).put.get();
  sqlite3_bind_int64(put, 1, id);
  sqlite3_bind_int64(put, 2, RowChecksum(id, bytes));
  RETURN_IF_ERROR(Check(sqlite3_bind_blob64(put, 3, bytes.data(), bytes.size(), SQLITE_STATIC)));
  return Run(put);
}

absl::Status RecordTables::Delete(RecordTable table, uint64_t id) {
  sqlite3_stmt* erase = StatementsOf(table).erase.get();
  sqlite3_bind_int64(erase, 1, id);
  return Run(erase);
}

absl::StatusOr<RecordTables::Statement> RecordTables::Prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  RETURN_IF_ERROR(Check(sqlite3_prepare_v2(database_, sql.c_str(), -1, &statement, nullptr)));
  return Statement(statement);
}

absl::Status RecordTables::Execute(const std::string& sql) {
  return Check(sqlite3_exec(database_, sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status RecordTables::Run(sqlite3_stmt* statement) {
  sqlite3_step(statement);
  return Check(sqlite3_reset(statement));
}

absl::Status RecordTables::Check(int result) const {
  if (result == SQLITE_OK) return absl::OkStatus();
  if (result == SQLITE_IOERR && !vfs_.last_error().ok()) return vfs_.last_error();
  // The statements are fixed, so SQLITE_ERROR and the like mean a damaged header or schema.
  const bool corrupt = result == SQLITE_CORRUPT || result == SQLITE_NOTADB ||
                       result == SQLITE_ERROR || result == SQLITE_READONLY;
  return {corrupt ? absl::StatusCode::kDataLoss : absl::StatusCode::kInternal,
          absl::StrCat(kDatabaseFile, ": ", sqlite3_errstr(result))};
}

}  // namespace tracectl
