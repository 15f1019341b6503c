#include "tests/bench/slow_link.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <string>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "tests/bench/timing.h"

namespace tracectl {
namespace {

// `attach` is bind or connect.
UniqueFd UnixSocket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  UniqueFd socket_fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (attach(socket_fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    Require(ErrnoStatus(path));
  }
  return socket_fd;
}

// Passes bytes on `delay` after they came, until either side closes.
void RelayLate(int from, int to, absl::Duration delay) {
  std::deque<std::pair<absl::Time, std::string>> held;
  std::string buffer(1 << 18, '\0');
  for (bool open = true; open;) {
    const timespec wait = absl::ToTimespec(
        held.empty() ? absl::Hours(1)
                     : std::max(held.front().first - absl::Now(), absl::ZeroDuration()));
    pollfd readable{.fd = from, .events = POLLIN};
    if (ppoll(&readable, 1, &wait, nullptr) > 0) {
      const ssize_t size = read(from, buffer.data(), buffer.size());
      open = size > 0;
      if (open) held.emplace_back(absl::Now() + delay, buffer.substr(0, size));
    }
    for (; open && !held.empty() && held.front().first <= absl::Now(); held.pop_front()) {
      open = send(to, held.front().second.data(), held.front().second.size(), MSG_NOSIGNAL) >= 0;
    }
  }
  shutdown(to, SHUT_RDWR);
}

}  // namespace

SlowLink::SlowLink(const std::string& daemon_socket, absl::Duration round_trip)
    : listener_(UnixSocket(dir_.Path("socket"), bind)) {
  listen(listener_.get(), 1);
  relay_ =
      std::jthread([this, daemon = UnixSocket(daemon_socket, connect), delay = round_trip / 2] {
        const UniqueFd client(accept(listener_.get(), nullptr, nullptr));
        if (!client.valid()) return;
        const std::jthread requests(RelayLate, client.get(), daemon.get(), delay);
        RelayLate(daemon.get(), client.get(), delay);
      });
}

SlowLink::~SlowLink() { shutdown(listener_.get(), SHUT_RDWR); }

}  // namespace tracectl
