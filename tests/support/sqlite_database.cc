#include "tests/support/sqlite_database.h"

#include <sqlite3.h>

#include "absl/cleanup/cleanup.h"

namespace tracectl {

absl::Status RunSql(const std::string& path, const std::string& sql) {
  sqlite3* database = nullptr;
  const absl::Cleanup close = [&] { sqlite3_close(database); };
  const std::string quickly = "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;" + sql;
  if (sqlite3_open(path.c_str(), &database) != SQLITE_OK ||
      sqlite3_exec(database, quickly.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    return absl::InternalError(sqlite3_errmsg(database));
  }
  return absl::OkStatus();
}

}  // namespace tracectl
