#include "daemon/store/disk/file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "util/status_macros.h"
#include "util/system/directory.h"
#include "util/system/file.h"
#include "util/system/mount.h"

namespace tracectl {
namespace {

absl::Status CheckCall(int result, absl::string_view path) {
  return result == 0 ? absl::OkStatus() : ErrnoStatus(path);
}

class PosixFile final : public StoreFile {
 public:
  PosixFile(UniqueFd fd, std::string path) : fd_(std::move(fd)), path_(std::move(path)) {}

  absl::Status Write(uint64_t offset, absl::string_view bytes) override {
    if (lseek(fd_.get(), offset, SEEK_SET) < 0) return ErrnoStatus(path_);
    return WriteAll(fd_.get(), bytes, path_);
  }

  absl::StatusOr<uint64_t> Size() override {
    struct stat info{};
    RETURN_IF_ERROR(CheckCall(fstat(fd_.get(), &info), path_));
    return info.st_size;
  }

  absl::Status Sync() override { return CheckCall(fdatasync(fd_.get()), path_); }

  absl::StatusOr<MappedBytes> Map() override {
    ASSIGN_OR_RETURN(const uint64_t size, Size());
    if (size == 0) return MappedBytes{};
    void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd_.get(), 0);
    if (address == MAP_FAILED) return ErrnoStatus(path_);
    return MappedBytes{
        .bytes = {static_cast<const char*>(address), size},
        .owner = std::shared_ptr<void>(address, [size](void* start) { munmap(start, size); })};
  }

 private:
  const UniqueFd fd_;
  const std::string path_;
};

class StateDirectory : public FileSystem {
 public:
  StateDirectory(UniqueFd fd, std::string path) : fd_(std::move(fd)), path_(std::move(path)) {}

  absl::StatusOr<std::unique_ptr<StoreFile>> Open(const std::string& name, Mode mode) override {
    const int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | (mode == Mode::kExisting ? 0 : O_CREAT);
    std::string path = PathOf(name);
    UniqueFd file(openat(fd_.get(), name.c_str(), flags, 0600));
    if (!file.valid()) return ErrnoStatus(path);
    return std::make_unique<PosixFile>(std::move(file), std::move(path));
  }

  absl::Status Remove(const std::string& name) override {
    const std::string path = PathOf(name);
    return CheckCall(unlinkat(fd_.get(), name.c_str(), 0), path);
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    const std::string path = PathOf(from);
    return CheckCall(renameat(fd_.get(), from.c_str(), fd_.get(), to.c_str()), path);
  }

  absl::StatusOr<std::vector<std::string>> List() override { return ListDirectory(fd_.get()); }

  absl::Status SyncNames() override { return CheckCall(fsync(fd_.get()), path_); }

  absl::StatusOr<uint64_t> FreeBytes() override {
    struct statvfs info{};
    RETURN_IF_ERROR(CheckCall(statvfs(path_.c_str(), &info), path_));
    // A tmpfs with no limit reports no blocks at all.
    return info.f_blocks == 0 ? UINT64_MAX : info.f_bavail * info.f_frsize;
  }

  // The directory's lock stands for SQLite's.
  DatabasePlace PlaceOfDatabase(const std::string& name) override {
    return {PathOf(name), "unix-none"};
  }

 protected:
  std::string PathOf(absl::string_view name) const { return absl::StrCat(path_, "/", name); }

  const UniqueFd fd_;  // Holds the lock.
  const std::string path_;
};

class UnnamedFiles final : public StateDirectory {
 public:
  explicit UnnamedFiles(std::string path) : StateDirectory(UniqueFd(), std::move(path)) {}

  absl::StatusOr<std::unique_ptr<StoreFile>> Open(const std::string& name, Mode mode) override {
    if (mode == Mode::kExisting) return absl::NotFoundError(name);
    ASSIGN_OR_RETURN(UniqueFd file, OpenUnnamedFile(path_));
    return std::make_unique<PosixFile>(std::move(file), path_);
  }

  absl::Status Remove(const std::string&) override { return absl::OkStatus(); }
};

absl::Status RefuseStateDirectory(absl::string_view path, absl::string_view cause) {
  return absl::FailedPreconditionError(absl::StrCat("state directory ", path, ": ", cause));
}

// Closes the directory to others, unless it is one that people keep other things in.
absl::Status MakeOwnersAlone(int fd, const std::string& path) {
  struct stat info{};
  RETURN_IF_ERROR(CheckCall(fstat(fd, &info), path));
  if (info.st_uid != geteuid()) {
    return RefuseStateDirectory(path, absl::StrCat("it belongs to user ", info.st_uid,
                                                   "; name one of your own with --state-dir"));
  }
  if ((info.st_mode & 077) == 0) return absl::OkStatus();
  std::error_code ignored;
  if (!std::filesystem::is_empty(path, ignored) && faccessat(fd, kVersionFile, F_OK, 0) != 0) {
    return RefuseStateDirectory(
        path, "it holds other files and is open to other users; name a new one with --state-dir");
  }
  return CheckCall(fchmod(fd, 0700), path);
}

}  // namespace

absl::Status CheckStateMount(const Mount& mount) {
  if (mount.network_name.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("it lies on ", mount.network_name,
                   ", where SQLite and mapped files are unsafe; name one on the node's own disk, "
                   "such as /var/tmp, with --state-dir"));
}

absl::StatusOr<std::unique_ptr<FileSystem>> OpenStateDirectory(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  UniqueFd fd(error ? -1 : open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd.valid()) {
    if (!error) error.assign(errno, std::generic_category());
    return RefuseStateDirectory(
        path, absl::StrCat(error.message(), "; name one that you can write to with --state-dir"));
  }
  if (const absl::Status status = CheckStateMount(MountOf(fd.get())); !status.ok()) {
    return RefuseStateDirectory(path, status.message());
  }
  RETURN_IF_ERROR(MakeOwnersAlone(fd.get(), path));
  if (flock(fd.get(), LOCK_EX | LOCK_NB) != 0) {
    return RefuseStateDirectory(
        path, "another tracectld is using it; stop that one, or name another with --state-dir");
  }
  // A commit is only as durable as the directory's own name. Its parent may be unreadable.
  fsync(UniqueFd(openat(fd.get(), "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC)).get());
  return std::make_unique<StateDirectory>(std::move(fd), path);
}

std::unique_ptr<FileSystem> UnnamedFilesIn(const std::string& path) {
  return std::make_unique<UnnamedFiles>(path);
}

}  // namespace tracectl
