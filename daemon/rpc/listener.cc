#include "daemon/rpc/listener.h"

#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <memory>
#include <stop_token>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"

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

Listener::Listener(UniqueFd socket, std::function<void(UniqueFd)> serve)
    : socket_(std::move(socket)),
      thread_([this, serve = std::move(serve)](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          UniqueFd connection(
              accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
          if (connection.valid()) {
            serve(std::move(connection));
          } else {
            absl::SleepFor(absl::Milliseconds(10));  // The client waits in the backlog.
          }
        }
      }) {}

Listener::~Listener() {
  thread_.request_stop();
  shutdown(socket_.get(), SHUT_RDWR);  // Makes accept4() return.
}

}  // namespace tracectl
