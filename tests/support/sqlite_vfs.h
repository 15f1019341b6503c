#pragma once

#include <sqlite3.h>

#include <span>
#include <string>

#include "absl/status/status.h"
#include "daemon/store/disk/file_system.h"

namespace tracectl {

// What SQLite needs of a file beyond what the store does.
class DatabaseFile : public StoreFile {
 public:
  // Returns how many bytes were read, which is fewer than asked only at the end of the file.
  virtual absl::StatusOr<size_t> Read(uint64_t offset, std::span<char> buffer) = 0;
  virtual absl::Status Truncate(uint64_t size) = 0;
};

// Lets SQLite keep its files in a FileSystem that opens DatabaseFiles. It takes no locks and shares
// no memory, so it serves one connection, in exclusive locking mode, from one thread at a time.
class SqliteVfs {
 public:
  explicit SqliteVfs(FileSystem* file_system);
  SqliteVfs(const SqliteVfs&) = delete;
  SqliteVfs& operator=(const SqliteVfs&) = delete;
  ~SqliteVfs();

  // For sqlite3_open_v2().
  const char* name() const { return name_.c_str(); }

 private:
  struct Callbacks;

  FileSystem* const file_system_;
  const std::string name_;
  sqlite3_vfs vfs_;
};

}  // namespace tracectl
