#include "daemon/ingest/files/folder.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "util/status_macros.h"

namespace tracectl {

std::string JoinPath(absl::string_view directory, absl::string_view name) {
  return absl::StrCat(absl::StripSuffix(directory, "/"), "/", name);
}

std::pair<absl::string_view, absl::string_view> SplitPath(absl::string_view path) {
  const size_t slash = path.rfind('/');
  return {path.substr(0, std::max<size_t>(slash, 1)), path.substr(slash + 1)};
}

bool IsBeneath(absl::string_view path, absl::string_view directory) {
  return path == directory || absl::StartsWith(path, JoinPath(directory, ""));
}

// openat2() could do this in one call, but Rocky 8's kernel lacks it.
absl::StatusOr<UniqueFd> OpenDirectory(absl::string_view real_path) {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  UniqueFd fd(open("/", kFlags));
  for (const absl::string_view name : absl::StrSplit(real_path, '/', absl::SkipEmpty())) {
    UniqueFd child(openat(fd.get(), std::string(name).c_str(), kFlags));
    if (!child.valid()) {
      if (errno == ENOTDIR || errno == ELOOP) errno = ENOENT;
      return ErrnoStatus("cannot enter its directory");
    }
    fd = std::move(child);
  }
  return fd;
}

std::string Folder::Show(absl::string_view real_path) const {
  const auto [directory, name] = SplitPath(real_path);
  if (directory == real) return JoinPath(shown, name);
  const std::filesystem::path path = std::string(real_path);
  return (shown / path.lexically_relative(real)).lexically_normal();
}

FileStamp FileStamp::Of(const struct stat& info) {
  const auto ns = [](timespec time) { return absl::ToUnixNanos(absl::TimeFromTimespec(time)); };
  return {info.st_ino, static_cast<uint64_t>(info.st_size), ns(info.st_mtim), ns(info.st_ctim),
          info.st_mode};
}

absl::Duration FileStamp::Age() const {
  return std::max(absl::ZeroDuration(), absl::Now() - absl::FromUnixNanos(modified_ns));
}

absl::StatusOr<FileStamp> StampAt(int directory, const std::string& name) {
  struct stat info{};
  if (fstatat(directory, name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0) {
    return ErrnoStatus("cannot examine it");
  }
  return FileStamp::Of(info);
}

absl::StatusOr<FileStamp> StampOf(absl::string_view real_path) {
  const auto [folder, name] = SplitPath(real_path);
  ASSIGN_OR_RETURN(const UniqueFd directory, OpenDirectory(folder));
  return StampAt(directory.get(), std::string(name));
}

absl::StatusOr<OpenFile> OpenRegular(absl::string_view real_path) {
  const std::string name(SplitPath(real_path).second);
  ASSIGN_OR_RETURN(const UniqueFd directory, OpenDirectory(SplitPath(real_path).first));
  ASSIGN_OR_RETURN(const FileStamp before, StampAt(directory.get(), name));
  if (before.regular()) {
    // The flags make it harmless if something else has just taken the name.
    constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    UniqueFd fd(openat(directory.get(), name.c_str(), kFlags));
    struct stat info{};
    if (!fd.valid() || fstat(fd.get(), &info) != 0) return ErrnoStatus("cannot open it");
    if (S_ISREG(info.st_mode)) return OpenFile{std::move(fd), FileStamp::Of(info)};
  }
  return absl::NotFoundError("it is no longer a regular file");
}

}  // namespace tracectl
