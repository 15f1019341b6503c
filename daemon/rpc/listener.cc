#include "daemon/rpc/listener.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "util/status_macros.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

// Connections inherit these.
void SetTcpOptions(int socket) {
  constexpr struct {
    int level, name, value;
  } kOptions[] = {{SOL_SOCKET, SO_REUSEADDR, 1},
                  {IPPROTO_IPV6, IPV6_V6ONLY, 0},
                  {IPPROTO_TCP, TCP_NODELAY, 1},
                  // A laptop that has left the network gives its calls up after two minutes. These
                  // probes are answered by its kernel, so a client that is suspended keeps them.
                  {SOL_SOCKET, SO_KEEPALIVE, 1},
                  {IPPROTO_TCP, TCP_KEEPIDLE, 60},
                  {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                  {IPPROTO_TCP, TCP_KEEPCNT, 6}};
  for (const auto& [level, name, value] : kOptions) {
    setsockopt(socket, level, name, &value, sizeof value);
  }
}

// Fails only if it can listen on none of the host's addresses.
absl::StatusOr<std::vector<UniqueFd>> ListenOnHost(const std::string& host, const std::string& port,
                                                   const std::string& context) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &wanted, &first); error != 0) {
    return absl::InvalidArgumentError(absl::StrCat(context, ": ", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  std::vector<UniqueFd> sockets;
  absl::Status failure;
  for (const addrinfo* place = first; place != nullptr; place = place->ai_next) {
    UniqueFd fd(socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    SetTcpOptions(fd.get());
    if (bind(fd.get(), place->ai_addr, place->ai_addrlen) == 0 &&
        listen(fd.get(), SOMAXCONN) == 0) {
      sockets.push_back(std::move(fd));
    } else {
      failure = ErrnoStatus(context);
    }
  }
  if (sockets.empty()) return failure;
  return sockets;
}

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

}  // namespace

absl::StatusOr<std::vector<UniqueFd>> ListenOnTcp(const std::string& address) {
  const std::string context = absl::StrCat("cannot listen on ", address);
  const size_t colon = address.rfind(':');
  const std::string port = address.substr(colon + 1);
  if (uint32_t number = 0; !absl::SimpleAtoi(port, &number) || number > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(context, ": a port is a number up to 65535"));
  }
  const std::string host(
      absl::StripSuffix(absl::StripPrefix(absl::string_view(address).substr(0, colon), "["), "]"));
  if (host != "0.0.0.0" && host != "::") return ListenOnHost(host, port, context);
  absl::StatusOr<std::vector<UniqueFd>> both = ListenOnHost("::", port, context);
  return both.ok() ? std::move(both) : ListenOnHost("0.0.0.0", port, context);
}

absl::StatusOr<UniqueFd> ListenOnSocketPath(const std::string& path, const std::string& group) {
  ASSIGN_OR_RETURN(UniqueFd lock, LockSocketPath(path));
  lock.Release();  // It is held until the process ends.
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

void AcceptForever(UniqueFd socket, std::function<void(UniqueFd)> serve) {
  std::thread([socket = std::move(socket), serve = std::move(serve)] {
    while (true) {
      UniqueFd connection(accept4(socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (connection.valid()) {
        serve(std::move(connection));
      } else {
        absl::SleepFor(absl::Milliseconds(10));  // The client waits in the backlog.
      }
    }
  }).detach();
}

}  // namespace tracectl
