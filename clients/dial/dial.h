#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "grpcpp/channel.h"

namespace tracectl {

inline constexpr int kDefaultPort = 7437;
inline constexpr int kConnectTimeoutMs = 3000;
// How long a TCP connection may be silent before a ping, and then before it counts as lost.
inline constexpr int kKeepaliveMs = 3000;

// Marks the calls that a daemon makes for its cluster, which the callee answers for itself alone.
inline constexpr char kPeerCallKey[] = "tracectl-peer-call";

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
                                                    const Credentials& credentials);

// Returns a channel over a connected socket, which it takes over.
std::shared_ptr<grpc::Channel> DialSocket(int fd);

}  // namespace tracectl
