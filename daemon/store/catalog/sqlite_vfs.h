#pragma once

#include <sqlite3.h>

#include <string>

#include "absl/status/status.h"
#include "daemon/store/disk/file_system.h"

namespace tracectl {

// Lets SQLite keep its files in a FileSystem. It takes no locks and shares no memory, so it serves
// one connection, in exclusive locking mode, from one thread at a time.
class SqliteVfs {
 public:
  explicit SqliteVfs(FileSystem* file_system);
  SqliteVfs(const SqliteVfs&) = delete;
  SqliteVfs& operator=(const SqliteVfs&) = delete;
  ~SqliteVfs();

  // For sqlite3_open_v2().
  const char* name() const { return name_.c_str(); }

  // Why the last call that failed did, which SQLite itself reduces to "disk I/O error".
  const absl::Status& last_error() const { return last_error_; }

 private:
  struct Callbacks;

  FileSystem* const file_system_;
  const std::string name_;
  sqlite3_vfs vfs_;
  absl::Status last_error_;
};

}  // namespace tracectl
