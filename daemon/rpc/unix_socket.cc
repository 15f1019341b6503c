#include "daemon/rpc/unix_socket.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

absl::Status SetSocketAccess(const std::string& path, const std::string& group) {
  if (group.empty()) return chmod(path.c_str(), 0600) == 0 ? absl::OkStatus() : ErrnoStatus(path);
  const struct group* entry = getgrnam(group.c_str());
  if (entry == nullptr) {
    return absl::NotFoundError(
        absl::StrCat("socket_group: there is no group '", group, "'; create it with groupadd"));
  }
  if (lchown(path.c_str(), -1, entry->gr_gid) != 0 || chmod(path.c_str(), 0660) != 0) {
    return ErrnoStatus(absl::StrCat("cannot give ", path, " to the group '", group,
                                    "', of which the daemon's user must be a member"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<UniqueFd> LockSocketPath(const std::string& path) {
  if (path.size() >= sizeof(sockaddr_un::sun_path)) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": a socket's path may have at most ",
                                                   sizeof(sockaddr_un::sun_path) - 1,
                                                   " bytes; choose a shorter one"));
  }
  if (struct stat file; lstat(path.c_str(), &file) == 0 && !S_ISSOCK(file.st_mode)) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, ": exists and is no socket; choose another path for --listen"));
  }
  // If this fails, opening the lock says why.
  mkdir(std::filesystem::path(path).parent_path().c_str(), 0700);
  const std::string lock_path = absl::StrCat(path, ".lock");
  UniqueFd lock(open(lock_path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!lock.valid()) return ErrnoStatus(absl::StrCat("cannot listen on ", path));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        path, ": another tracectld listens here; use that one, stop it, or give --listen"));
  }
  return lock;
}

absl::StatusOr<UniqueFd> ListenOnSocketPath(const std::string& path, const std::string& group) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const std::string context = absl::StrCat("cannot listen on ", path);
  unlink(path.c_str());  // A daemon leaves its socket behind.
  UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return ErrnoStatus(context);
  }
  RETURN_IF_ERROR(SetSocketAccess(path, group));
  if (listen(fd.get(), SOMAXCONN) != 0) return ErrnoStatus(context);
  return fd;
}

}  // namespace tracectl
