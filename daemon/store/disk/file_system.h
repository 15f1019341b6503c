#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "util/system/mount.h"

namespace tracectl {

// Marks a directory as a store's, and holds the version of its format.
inline constexpr char kVersionFile[] = "VERSION";

// Bytes that stay readable while `owner` lives, even after their file is removed.
struct MappedBytes {
  absl::string_view bytes;
  std::shared_ptr<const void> owner;
};

// An open file of the store. Errors name it.
class StoreFile {
 public:
  virtual ~StoreFile() = default;

  virtual absl::Status Write(uint64_t offset, absl::string_view bytes) = 0;
  virtual absl::StatusOr<uint64_t> Size() = 0;
  // Makes the content, but not the name, survive a loss of power.
  virtual absl::Status Sync() = 0;
  // The whole file, which must not change afterwards. Holds no descriptor.
  virtual absl::StatusOr<MappedBytes> Map() = 0;
};

// The one flat directory that a store lives in. A test can stand in for it, for SQLite too, to fail
// any call or drop what was not synced. Thread-safe.
class FileSystem {
 public:
  enum class Mode : uint8_t { kExisting, kCreateIfMissing };

  virtual ~FileSystem() = default;

  // A missing file is NotFound, and a full disk is ResourceExhausted.
  virtual absl::StatusOr<std::unique_ptr<StoreFile>> Open(const std::string& name, Mode mode) = 0;
  virtual absl::Status Remove(const std::string& name) = 0;
  virtual absl::Status Rename(const std::string& from, const std::string& to) = 0;
  virtual absl::StatusOr<std::vector<std::string>> List() = 0;
  // Makes every creation, removal and renaming so far survive a loss of power.
  virtual absl::Status SyncNames() = 0;
  virtual absl::StatusOr<uint64_t> FreeBytes() = 0;

  // What to give sqlite3_open_v2().
  struct DatabasePlace {
    std::string path;
    const char* vfs;
  };
  virtual DatabasePlace PlaceOfDatabase(const std::string& name) = 0;
};

inline absl::Status OkIfMissing(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

// Refuses a network file system, with the remedy.
absl::Status CheckStateMount(const Mount& mount);

// Makes the directory with mode 0700 if need be, and locks it while the result lives. Refuses one
// that is another user's, that another daemon holds, or that lies on a network file system.
absl::StatusOr<std::unique_ptr<FileSystem>> OpenStateDirectory(const std::string& path);

// Files that are made in `path` but have no name there, so that they vanish with the process.
// A file cannot be opened a second time, and there are no names to list, rename or sync.
std::unique_ptr<FileSystem> UnnamedFilesIn(const std::string& path);

}  // namespace tracectl
