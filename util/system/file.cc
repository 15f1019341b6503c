#include "util/system/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"

namespace tracectl {

UniqueFd::~UniqueFd() {
  if (valid()) close(fd_);
}

absl::Status ErrnoStatus(absl::string_view context) { return absl::ErrnoToStatus(errno, context); }

absl::StatusOr<std::string> ReadWholeFile(const std::string& path, size_t max_bytes) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return ErrnoStatus(path);
  std::string content;
  char buffer[1 << 16];
  while (const ssize_t size = read(file.get(), buffer, sizeof buffer)) {
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return ErrnoStatus(path);
    content.append(buffer, size);
    if (content.size() > max_bytes) {
      return absl::InvalidArgumentError(absl::StrCat(path, ": larger than the limit of ", max_bytes,
                                                     " bytes; check that it is the right file"));
    }
  }
  return content;
}

absl::Status WriteAll(int fd, absl::string_view bytes, absl::string_view name) {
  while (!bytes.empty()) {
    const ssize_t size = write(fd, bytes.data(), bytes.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return ErrnoStatus(name);
    bytes.remove_prefix(size);
  }
  return absl::OkStatus();
}

}  // namespace tracectl
