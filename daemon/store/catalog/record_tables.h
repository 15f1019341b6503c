#pragma once

#include <sqlite3.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/store/disk/file_system.h"

namespace tracectl {

enum class RecordTable : uint8_t { kSources, kLayouts, kSegments, kSettings };

struct RecordRows {
  absl::flat_hash_map<uint64_t, std::string>& operator[](RecordTable table) {
    return tables[static_cast<size_t>(table)];
  }

  std::array<absl::flat_hash_map<uint64_t, std::string>, 4> tables;
  bool damaged = false;  // Whether any row may be missing.
};

// A SQLite database whose tables each map a number to some bytes. SQLite trusts its disk, so every
// row carries a checksum. DataLoss means that the database itself is corrupt. Not thread-safe.
class RecordTables {
 public:
  // Opens the database as `tables`, making it if it is missing, and returns all that is intact.
  // `tables` stays null if it is too corrupt to open.
  static absl::StatusOr<RecordRows> OpenAndRead(FileSystem* file_system,
                                                std::unique_ptr<RecordTables>* tables);
  // Replaces the database with one in which `fill` has called Put(), and deletes the old one's
  // files. After a crash there is all of the old one or all of the new. After a failure, `tables`
  // is either as it was or null.
  static absl::Status Replace(FileSystem* file_system,
                              absl::FunctionRef<absl::Status(RecordTables&)> fill,
                              std::unique_ptr<RecordTables>* tables);
  ~RecordTables();

  // Runs `changes`, which calls Put() and Delete(). On success all that it did is durable; on
  // failure a later start finds all of it or none.
  absl::Status Transact(absl::FunctionRef<absl::Status()> changes);
  absl::Status Put(RecordTable table, uint64_t id, absl::string_view bytes);
  absl::Status Delete(RecordTable table, uint64_t id);

 private:
  struct Finalizer {
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Finalizer>;
  struct Statements {
    Statement scan;
    Statement put;
    Statement erase;
  };

  RecordTables() = default;

  static absl::StatusOr<std::unique_ptr<RecordTables>> Open(FileSystem* file_system);
  absl::Status Read(RecordTable table, RecordRows& rows);
  absl::Status Connect(const FileSystem::DatabasePlace& place, absl::string_view journal_mode);
  absl::StatusOr<bool> IsNew();
  absl::StatusOr<Statement> Prepare(const std::string& sql);
  absl::Status Execute(const std::string& sql);
  absl::Status Run(sqlite3_stmt* statement);
  absl::Status Check(int result) const;
  Statements& StatementsOf(RecordTable table) { return statements_[static_cast<size_t>(table)]; }

  sqlite3* database_ = nullptr;
  std::array<Statements, 4> statements_;
};

}  // namespace tracectl
