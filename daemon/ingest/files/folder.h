#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "util/system/file.h"

// Reaching users' files without following a symbolic link, even one that is planted in a race.
// Errors give the reason alone, without the path.

namespace tracectl {

std::string JoinPath(absl::string_view directory, absl::string_view name);
// Splits an absolute path into its directory and its last name.
std::pair<absl::string_view, absl::string_view> SplitPath(absl::string_view path);
// Whether `path` is `directory` or lies in it, going by the text alone.
bool IsBeneath(absl::string_view path, absl::string_view directory);

// For the *at() calls. NotFound if it has gone, or if any part of the path has become a link.
absl::StatusOr<UniqueFd> OpenDirectory(absl::string_view real_path);

struct Folder {
  std::string real;   // Absolute and canonical.
  std::string shown;  // As its user knows it.

  Folder Child(absl::string_view name) const {
    return {JoinPath(real, name), JoinPath(shown, name)};
  }
  // How its user would write `real_path`, which lies in or near it.
  std::string Show(absl::string_view real_path) const;

  bool operator==(const Folder&) const = default;
};

inline constexpr absl::Duration kJustWritten = absl::Minutes(1);

// What stat(2) says about a file. If it is the same as before, the file is too.
struct FileStamp {
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;  // Also moves with its name and mode.
  uint32_t mode = 0;

  static FileStamp Of(const struct stat& info);
  bool regular() const { return S_ISREG(mode); }
  bool directory() const { return S_ISDIR(mode); }
  // How long ago it was written. Never negative, though its clock may be another machine's.
  absl::Duration Age() const;
  // Whether it is taken to be in the middle of being written.
  bool JustWritten() const { return Age() < kJustWritten; }

  bool operator==(const FileStamp&) const = default;
};

// Of a symbolic link itself.
absl::StatusOr<FileStamp> StampAt(int directory, const std::string& name);
absl::StatusOr<FileStamp> StampOf(absl::string_view real_path);

struct OpenFile {
  UniqueFd fd;
  FileStamp stamp;
};

// Opens a regular file for reading, and nothing else: opening a device or a pipe has effects.
absl::StatusOr<OpenFile> OpenRegular(absl::string_view real_path);

}  // namespace tracectl
