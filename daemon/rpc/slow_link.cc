#include "daemon/rpc/slow_link.h"

#include <linux/tcp.h>
#include <netdb.h>
#include <sys/socket.h>

#include <filesystem>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/synchronization/mutex.h"

namespace tracectl {
namespace {

constexpr absl::Duration kSlowRoundTrip = absl::Milliseconds(2);
constexpr size_t kMaxRememberedPeers = 4096;

// "HOST:PORT" with no brackets, or empty if `fd` is no connected Internet socket.
std::string RemoteAddress(int fd) {
  sockaddr_storage storage = {};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  char host[NI_MAXHOST];
  char port[NI_MAXSERV];
  if (getpeername(fd, address, &size) != 0 || storage.ss_family == AF_UNIX ||
      getnameinfo(address, size, host, sizeof host, port, sizeof port,
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return "";
  }
  return absl::StrCat(absl::StripPrefix(host, "::ffff:"), ":", port);
}

}  // namespace

// gRPC does not hand out a call's socket, so it is looked up among the open descriptors.
std::optional<absl::Duration> LeastRoundTrip(const std::string& peer) {
  const std::string wanted = absl::StrReplaceAll(
      peer, {{"ipv4:", ""}, {"ipv6:", ""}, {"%5B", ""}, {"%5D", ""}, {"[", ""}, {"]", ""}});
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; entry != end;
       entry.increment(error)) {
    int fd = 0;
    tcp_info info = {};
    socklen_t size = sizeof info;
    if (absl::SimpleAtoi(entry->path().filename().native(), &fd) && RemoteAddress(fd) == wanted &&
        getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0) {
      return absl::Microseconds(info.tcpi_min_rtt);
    }
  }
  return std::nullopt;
}

bool IsSlowLink(const std::string& peer) {
  ABSL_CONST_INIT static absl::Mutex mu(absl::kConstInit);
  static auto& known = *new absl::flat_hash_map<std::string, bool>;
  const absl::MutexLock lock(&mu);
  if (known.size() >= kMaxRememberedPeers) known.clear();
  const auto [entry, is_new] = known.try_emplace(peer);
  if (is_new) entry->second = LeastRoundTrip(peer) >= kSlowRoundTrip;
  return entry->second;
}

}  // namespace tracectl
