#include "daemon/formats/nsight/sqlite_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Work is bytes read and steps of SQLite's machine. An export takes about 2 for each of its bytes,
// and a few hundred if every row has to look up a name far from the last.
constexpr int64_t kWorkPerByte = 1024;
constexpr int kStepsPerCharge = 4096;

constexpr int kMaxValueBytes = 16 << 20;
constexpr int kMaxStatementBytes = 64 << 10;

// By https://www.sqlite.org/fileformat.html#the_database_header.
uint64_t SizeInHeader(absl::string_view head) {
  constexpr size_t kHeaderBytes = 100;
  if (head.size() < kHeaderBytes) return kHeaderBytes;
  const auto big_endian = [&](size_t offset, size_t bytes) {
    uint64_t number = 0;
    for (const unsigned char byte : head.substr(offset, bytes)) number = number << 8 | byte;
    return number;
  };
  const uint64_t page_bytes = big_endian(16, 2) == 1 ? 65536 : big_endian(16, 2);
  return page_bytes * big_endian(28, 4);
}

}  // namespace

struct SqliteFile::Callbacks {
  // SQLite allocates this, and runs no constructor or destructor.
  struct Handle : sqlite3_file {
    SqliteFile* owner;
    uint64_t last_read;
  };

  static int Read(sqlite3_file* file, void* data, int size, sqlite3_int64 offset) {
    Handle& handle = *static_cast<Handle*>(file);
    if (!handle.owner->Spend(size)) return SQLITE_IOERR_READ;
    handle.last_read = offset;
    const std::span buffer(static_cast<char*>(data), size);
    const absl::StatusOr<size_t> read = handle.owner->file_.ReadAt(offset, buffer);
    if (!read.ok()) {
      handle.owner->Fail(read.status());
      return SQLITE_IOERR_READ;
    }
    std::ranges::fill(buffer.subspan(*read), 0);
    return *read < buffer.size() ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
  }

  static int Size(sqlite3_file* file, sqlite3_int64* size) {
    *size = static_cast<Handle*>(file)->owner->size_;
    return SQLITE_OK;
  }

  static constexpr sqlite3_io_methods kMethods = {
      .iVersion = 1,
      .xClose = [](sqlite3_file*) { return SQLITE_OK; },
      .xRead = Read,
      .xWrite = [](sqlite3_file*, const void*, int, sqlite3_int64) { return SQLITE_READONLY; },
      .xTruncate = [](sqlite3_file*, sqlite3_int64) { return SQLITE_READONLY; },
      .xFileSize = Size,
      .xLock = [](sqlite3_file*, int) { return SQLITE_OK; },
      .xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; },
      .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
      .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_IMMUTABLE; }};

  static int Open(sqlite3_vfs* vfs, const char*, sqlite3_file* file, int flags, int* opened) {
    file->pMethods = nullptr;
    if ((flags & SQLITE_OPEN_MAIN_DB) == 0) return SQLITE_CANTOPEN;
    *static_cast<Handle*>(file) = {{&kMethods}, static_cast<SqliteFile*>(vfs->pAppData), 0};
    if (opened != nullptr) *opened = flags;
    return SQLITE_OK;
  }

  static int Access(sqlite3_vfs*, const char*, int, int* exists) {
    *exists = 0;
    return SQLITE_OK;
  }

  static int FullPathname(sqlite3_vfs*, const char* name, int size, char* path) {
    sqlite3_snprintf(size, path, "%s", name);
    return SQLITE_OK;
  }

  static int Progress(void* owner) {
    return !static_cast<SqliteFile*>(owner)->Spend(kStepsPerCharge);
  }
};

absl::StatusOr<std::unique_ptr<SqliteFile>> SqliteFile::Open(TraceFile& file) {
  ASSIGN_OR_RETURN(const int fd, file.Descriptor());
  struct stat info = {};
  if (fstat(fd, &info) != 0) return absl::ErrnoToStatus(errno, "cannot get its size");
  const uint64_t size = info.st_size;
  // Tables and names lie all over the file, so what is left of a cut one cannot be trusted.
  if (const uint64_t whole = SizeInHeader(file.head()); size < whole) {
    return absl::InvalidArgumentError(
        absl::StrCat("byte ", size, ": the database ends before its ", whole,
                     " bytes; wait until it has been copied, or export the report again"));
  }
  return std::unique_ptr<SqliteFile>(new SqliteFile(file, size));
}

SqliteFile::SqliteFile(TraceFile& file, uint64_t size)
    : file_(file),
      size_(size),
      vfs_name_(absl::StrFormat("tracectl-import-%p", this)),
      vfs_{.iVersion = 1,
           .szOsFile = sizeof(Callbacks::Handle),
           .mxPathname = 64,
           .zName = vfs_name_.c_str(),
           .pAppData = this,
           .xOpen = Callbacks::Open,
           .xAccess = Callbacks::Access,
           .xFullPathname = Callbacks::FullPathname},
      work_left_(size * kWorkPerByte) {
  sqlite3_vfs_register(&vfs_, /*makeDflt=*/0);
}

SqliteFile::~SqliteFile() { sqlite3_vfs_unregister(&vfs_); }

absl::StatusOr<sqlite3*> SqliteFile::Connect() {
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2("export", &connection,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, vfs_name_.c_str());
  if (result != SQLITE_OK) {
    sqlite3_close(connection);
    RETURN_IF_ERROR(status());
    return absl::ResourceExhaustedError(sqlite3_errstr(result));
  }
  // None of the SQL in the file's schema may run.
  for (const int feature : {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                            SQLITE_DBCONFIG_TRUSTED_SCHEMA}) {
    sqlite3_db_config(connection, feature, 0, nullptr);
  }
  sqlite3_drop_modules(connection, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, kMaxValueBytes);
  sqlite3_limit(connection, SQLITE_LIMIT_SQL_LENGTH, kMaxStatementBytes);
  sqlite3_progress_handler(connection, kStepsPerCharge, Callbacks::Progress, this);
  return connection;
}

uint64_t SqliteFile::LastRead(sqlite3* connection) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  return static_cast<Callbacks::Handle*>(file)->last_read;
}

absl::Status SqliteFile::status() const {
  const absl::MutexLock lock(&mu_);
  return status_;
}

void SqliteFile::Fail(const absl::Status& status) {
  const absl::MutexLock lock(&mu_);
  status_.Update(status);
}

bool SqliteFile::Spend(int64_t work) {
  if (work_left_.fetch_sub(work, std::memory_order_relaxed) > 0) return true;
  Fail(absl::InvalidArgumentError(
      absl::StrCat("reading the database passes the limit of ", kWorkPerByte,
                   " times its size, so it is damaged; export the report again")));
  return false;
}

}  // namespace tracectl
