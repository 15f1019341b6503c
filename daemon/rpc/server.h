#pragma once

#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/rpc/listener.h"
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

// Serves gRPC services, with health and reflection.
class Server {
 public:
  // Checks what can be checked without claiming an address.
  static absl::Status Check(const ServerOptions& options);

  // Claims the Unix sockets' paths, but lets no client connect yet.
  static absl::StatusOr<std::unique_ptr<Server>> Claim(ServerOptions options);

  // Cancels the calls that are running, and waits for them.
  ~Server();

  // The process's umask must be 077.
  absl::Status Start(std::vector<std::unique_ptr<grpc::Service>> services);

  // Serves one client on a connected Unix socket. Call it after Start().
  void Adopt(UniqueFd socket);

 private:
  explicit Server(ServerOptions options) : options_(std::move(options)) {}

  absl::Status Listen(const std::string& address);

  const ServerOptions options_;
  std::vector<UniqueFd> locks_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> tls_acceptor_;
  std::list<Listener> listeners_;
};

}  // namespace tracectl
