#include "util/system/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "absl/strings/string_view.h"

namespace tracectl {

absl::StatusOr<std::vector<std::string>> ListDirectory(int fd) {
  UniqueFd readable(openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(
      readable.valid() ? fdopendir(readable.get()) : nullptr, closedir);
  if (!directory) return ErrnoStatus("cannot list it");
  readable.Release();

  std::vector<std::string> names;
  for (errno = 0; const dirent* entry = readdir(directory.get()); errno = 0) {
    const absl::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) return ErrnoStatus("cannot list it");
  return names;
}

absl::StatusOr<UniqueFd> OpenUnnamedFile(const std::string& directory) {
  UniqueFd file(open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!file.valid() && errno == EOPNOTSUPP) {  // NFS and Lustre.
    std::string path = directory + "/tracectl-XXXXXX";
    file = UniqueFd(mkostemp(path.data(), O_CLOEXEC));
    if (file.valid()) unlink(path.c_str());
  }
  if (!file.valid()) return ErrnoStatus(directory);
  return file;
}

}  // namespace tracectl
