#include "tests/support/sqlite_vfs.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_format.h"

namespace tracectl {

struct SqliteVfs::Callbacks {
  // SQLite allocates this, and runs no constructor or destructor.
  struct File : sqlite3_file {
    DatabaseFile* file;
  };

  static SqliteVfs& Owner(sqlite3_vfs* vfs) { return *static_cast<SqliteVfs*>(vfs->pAppData); }
  static File& Self(sqlite3_file* file) { return *static_cast<File*>(file); }

  static int Result(const absl::Status& status) {
    if (status.ok()) return SQLITE_OK;
    return absl::IsResourceExhausted(status) ? SQLITE_FULL : SQLITE_IOERR;
  }

  static int Close(sqlite3_file* file) {
    delete Self(file).file;
    return SQLITE_OK;
  }

  static int Read(sqlite3_file* file, void* data, int size, sqlite3_int64 offset) {
    const std::span buffer(static_cast<char*>(data), size);
    const absl::StatusOr<size_t> read = Self(file).file->Read(offset, buffer);
    if (!read.ok()) return Result(read.status());
    std::ranges::fill(buffer.subspan(*read), 0);
    return *read < buffer.size() ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
  }

  static int Write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
    const absl::string_view bytes(static_cast<const char*>(data), size);
    return Result(Self(file).file->Write(offset, bytes));
  }

  static int Truncate(sqlite3_file* file, sqlite3_int64 size) {
    return Result(Self(file).file->Truncate(size));
  }

  static int Sync(sqlite3_file* file, int) { return Result(Self(file).file->Sync()); }

  static int FileSize(sqlite3_file* file, sqlite3_int64* size) {
    const absl::StatusOr<uint64_t> result = Self(file).file->Size();
    *size = result.value_or(0);
    return Result(result.status());
  }

  static constexpr sqlite3_io_methods kMethods = {
      .iVersion = 1,
      .xClose = Close,
      .xRead = Read,
      .xWrite = Write,
      .xTruncate = Truncate,
      .xSync = Sync,
      .xFileSize = FileSize,
      .xLock = [](sqlite3_file*, int) { return SQLITE_OK; },
      .xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; },
      .xCheckReservedLock =
          [](sqlite3_file*, int* reserved) {
            *reserved = 0;
            return SQLITE_OK;
          },
      .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
      .xSectorSize = [](sqlite3_file*) { return 4096; },
      .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; }};

  static int Open(sqlite3_vfs* vfs, const char* name, sqlite3_file* file, int flags, int* opened) {
    file->pMethods = nullptr;
    if (name == nullptr) return SQLITE_CANTOPEN;  // Temporary tables stay in memory.
    SqliteVfs& owner = Owner(vfs);
    auto result = owner.file_system_->Open(name, FileSystem::Mode::kCreateIfMissing);
    // A commit is only as durable as the name of the file that holds it.
    const absl::Status status = result.ok() ? owner.file_system_->SyncNames() : result.status();
    if (!status.ok()) return Result(status);
    Self(file) = {{&kMethods}, static_cast<DatabaseFile*>(result->release())};
    if (opened != nullptr) *opened = flags;
    return SQLITE_OK;
  }

  static int Delete(sqlite3_vfs* vfs, const char* name, int) {
    SqliteVfs& owner = Owner(vfs);
    const absl::Status status = owner.file_system_->Remove(name);
    if (absl::IsNotFound(status)) return SQLITE_OK;
    return Result(status.ok() ? owner.file_system_->SyncNames() : status);
  }

  static int Access(sqlite3_vfs* vfs, const char* name, int, int* exists) {
    const auto file = Owner(vfs).file_system_->Open(name, FileSystem::Mode::kExisting);
    *exists = file.ok() && (*file)->Size().value_or(1) > 0;
    return absl::IsNotFound(file.status()) ? SQLITE_OK : Result(file.status());
  }

  static int FullPathname(sqlite3_vfs*, const char* name, int size, char* path) {
    sqlite3_snprintf(size, path, "%s", name);
    return SQLITE_OK;
  }
};

SqliteVfs::SqliteVfs(FileSystem* file_system)
    : file_system_(file_system),
      name_(absl::StrFormat("tracectl-%p", this)),
      vfs_(*sqlite3_vfs_find(nullptr)) {  // For its clock and its randomness.
  vfs_.szOsFile = sizeof(Callbacks::File);
  vfs_.zName = name_.c_str();
  vfs_.pAppData = this;
  vfs_.xOpen = Callbacks::Open;
  vfs_.xDelete = Callbacks::Delete;
  vfs_.xAccess = Callbacks::Access;
  vfs_.xFullPathname = Callbacks::FullPathname;
  sqlite3_vfs_register(&vfs_, /*makeDflt=*/0);
}

SqliteVfs::~SqliteVfs() { sqlite3_vfs_unregister(&vfs_); }

}  // namespace tracectl
