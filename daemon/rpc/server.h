#pragma once

#include <string>
#include <vector>

#include "dial/dial.h"
#include "grpcpp/impl/service_type.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "util/system/file.h"

namespace tracectl {

// Each call has a thread, so one that waits for a slow client holds up nothing else.
inline constexpr int kMaxConcurrentCalls = 512;
inline constexpr int kMaxRequestBytes = 4 << 20;

struct ServerOptions {
  std::vector<std::string> addresses;  // "unix:PATH" or "HOST[:PORT]".
  std::string socket_group;            // Empty: the sockets are their owner's alone.
  Credentials credentials;             // For TCP.
};

// Checks what can be checked without claiming an address.
absl::Status CheckServerOptions(const ServerOptions& options);

// Serves `services`, with health and reflection, until the process ends: at the addresses of
// `options`, and on `connections`, which are Unix sockets. The process's umask must be 077.
absl::Status StartServer(const ServerOptions& options, const std::vector<grpc::Service*>& services,
                         std::vector<UniqueFd> connections);

}  // namespace tracectl
