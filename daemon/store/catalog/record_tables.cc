#include "daemon/store/catalog/record_tables.h"

#include <isa-l/crc.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr char kDatabaseFile[] = "catalog.db";
// A replacement while it is being written, and once it is whole.
constexpr char kDraftFile[] = "catalog.draft";
constexpr char kSuccessorFile[] = "catalog.new";
constexpr const char* kTableNames[] = {"sources", "layouts", "segments", "settings"};

// Seeded with the id, so that a damaged id is noticed too.
uint32_t RowChecksum(uint64_t id, absl::string_view bytes) {
  return crc32_gzip_refl(id ^ (id >> 32), reinterpret_cast<const unsigned char*>(bytes.data()),
                         bytes.size());
}

// May be cut off at any point, and run again.
absl::Status InstallSuccessor(FileSystem& file_system) {
  const auto successor = file_system.Open(kSuccessorFile, FileSystem::Mode::kExisting);
  if (!successor.ok()) return OkIfMissing(successor.status());
  RETURN_IF_ERROR(file_system.SyncNames());
  // Neither kind of journal must ever be replayed into the new database.
  for (const char* journal : {"-wal", "-journal"}) {
    RETURN_IF_ERROR(OkIfMissing(file_system.Remove(absl::StrCat(kDatabaseFile, journal))));
  }
  RETURN_IF_ERROR(file_system.SyncNames());
  RETURN_IF_ERROR(file_system.Rename(kSuccessorFile, kDatabaseFile));
  return file_system.SyncNames();
}

}  // namespace

absl::StatusOr<std::unique_ptr<RecordTables>> RecordTables::Open(FileSystem* file_system) {
  RETURN_IF_ERROR(InstallSuccessor(*file_system));
  std::unique_ptr<RecordTables> tables(new RecordTables);
  RETURN_IF_ERROR(tables->Connect(file_system->PlaceOfDatabase(kDatabaseFile), "WAL"));
  return tables;
}

absl::StatusOr<RecordRows> RecordTables::OpenAndRead(FileSystem* file_system,
                                                     std::unique_ptr<RecordTables>* tables) {
  auto opened = Open(file_system);
  if (absl::IsDataLoss(opened.status())) return RecordRows{.damaged = true};
  ASSIGN_OR_RETURN(*tables, std::move(opened));
  RecordRows rows;
  for (size_t table = 0; table < rows.tables.size(); ++table) {
    absl::Status status = (*tables)->Read(static_cast<RecordTable>(table), rows);
    if (!status.ok() && !absl::IsDataLoss(status)) return status;
    rows.damaged |= !status.ok();
  }
  return rows;
}

absl::Status RecordTables::Replace(FileSystem* file_system,
                                   absl::FunctionRef<absl::Status(RecordTables&)> fill,
                                   std::unique_ptr<RecordTables>* tables) {
  RETURN_IF_ERROR(OkIfMissing(file_system->Remove(kDraftFile)));
  const absl::Cleanup free_space = [&] { file_system->Remove(kDraftFile).IgnoreError(); };
  {
    RecordTables draft;
    // With its journal in memory, it is a single file.
    RETURN_IF_ERROR(draft.Connect(file_system->PlaceOfDatabase(kDraftFile), "MEMORY"));
    RETURN_IF_ERROR(draft.Transact([&] { return fill(draft); }));
  }
  *tables = nullptr;
  RETURN_IF_ERROR(file_system->Rename(kDraftFile, kSuccessorFile));
  ASSIGN_OR_RETURN(*tables, Open(file_system));
  return absl::OkStatus();
}

RecordTables::~RecordTables() {
  statements_ = {};
  sqlite3_close(database_);
}

absl::Status RecordTables::Connect(const FileSystem::DatabasePlace& place,
                                   absl::string_view journal_mode) {
  constexpr int kFlags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  RETURN_IF_ERROR(Check(sqlite3_open_v2(place.path.c_str(), &database_, kFlags, place.vfs)));
  // A transaction that spills its cache writes the same pages again and again.
  RETURN_IF_ERROR(Execute(
      "PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY; PRAGMA cache_spill = OFF;"
      "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
      "PRAGMA journal_size_limit = 4194304; PRAGMA cell_size_check = ON"));
  // This pragma always writes, and a daemon must start on a full disk.
  ASSIGN_OR_RETURN(const bool is_new, IsNew());
  // Rows of a few kilobytes would leave half of a larger page empty.
  if (is_new) RETURN_IF_ERROR(Execute("PRAGMA page_size = 1024; PRAGMA auto_vacuum = FULL"));
  RETURN_IF_ERROR(Execute(absl::StrCat("PRAGMA journal_mode = ", journal_mode, "; BEGIN")));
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

absl::StatusOr<bool> RecordTables::IsNew() {
  ASSIGN_OR_RETURN(const Statement pages, Prepare("PRAGMA page_count"));
  const bool none =
      sqlite3_step(pages.get()) == SQLITE_ROW && sqlite3_column_int(pages.get(), 0) == 0;
  RETURN_IF_ERROR(Check(sqlite3_reset(pages.get())));
  return none;
}

absl::Status RecordTables::Read(RecordTable table, RecordRows& rows) {
  sqlite3_stmt* scan = StatementsOf(table).scan.get();
  while (sqlite3_step(scan) == SQLITE_ROW) {
    const uint64_t id = sqlite3_column_int64(scan, 0);
    const auto* data = static_cast<const char*>(sqlite3_column_blob(scan, 2));
    const absl::string_view bytes(data, sqlite3_column_bytes(scan, 2));
    const bool intact = sqlite3_column_int64(scan, 1) == RowChecksum(id, bytes);
    if (intact) rows[table].emplace(id, bytes);
    rows.damaged |= !intact;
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
  const int error = result == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(database_);
  if (error != 0 &&
      (result == SQLITE_FULL || result == SQLITE_IOERR || result == SQLITE_CANTOPEN)) {
    return absl::UnavailableError(absl::StrCat(kDatabaseFile, ": ", std::strerror(error)));
  }
  // The statements are fixed, so SQLITE_ERROR and the like mean a damaged header or schema.
  const bool corrupt = result == SQLITE_CORRUPT || result == SQLITE_NOTADB ||
                       result == SQLITE_ERROR || result == SQLITE_READONLY;
  return {corrupt ? absl::StatusCode::kDataLoss : absl::StatusCode::kInternal,
          absl::StrCat(kDatabaseFile, ": ", sqlite3_errstr(result))};
}

}  // namespace tracectl
