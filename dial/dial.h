#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "grpcpp/channel.h"

namespace tracectl {

inline constexpr int kDefaultPort = 7437;

// How long the answer to a ping may take before a TCP connection counts as lost. While a program is
// in no call, as when its output is piped into a pager, gRPC reads only once in 5 seconds.
inline constexpr int kClientPingTimeoutMs = 10'000;
// A daemon is always reading.
inline constexpr int kPeerPingTimeoutMs = 3000;

// Marks the calls that a daemon makes for its cluster, which the callee answers for itself alone.
inline constexpr char kPeerCallKey[] = "tracectl-peer-call";

// Asks for a call's replies to be compressed.
inline constexpr char kCompressKey[] = "tracectl-compress";

// Whether `address` names another machine, where compressing is likely to save time.
bool IsRemote(const std::string& address);

// The path of "unix:PATH" or "unix://PATH". Unset for any other address.
std::optional<std::string> SocketPath(absl::string_view address);

// Returns "HOST:PORT" for "HOST[:PORT]".
std::string WithDefaultPort(const std::string& address);

// Paths of the files that a TCP connection needs. Empty means not given.
struct Credentials {
  std::string ca_file;  // Empty: the system's certificate authorities.
  std::string certificate_file;
  std::string key_file;
  std::string token_file;
};

// Returns a channel to "unix:PATH", or over TLS to "HOST[:PORT]". It connects on first use, ignores
// proxy settings, and reconnects by itself. Clients and a daemon's peers both dial through here.
absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const std::string& address,
                                                    const Credentials& credentials,
                                                    int ping_timeout_ms = kClientPingTimeoutMs);

// Returns a channel over a connected socket, which it takes over.
std::shared_ptr<grpc::Channel> DialSocket(int fd);

}  // namespace tracectl
