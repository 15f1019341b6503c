#include "daemon/rpc/server.h"

#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <functional>
#include <memory>
#include <optional>

#include "daemon/rpc/listener.h"
#include "daemon/rpc/tls.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/server_posix.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

using TlsAcceptor = grpc::experimental::ExternalConnectionAcceptor;

bool ListensOnTcp(const ServerOptions& options) {
  return !std::ranges::all_of(options.addresses, [](auto& a) { return SocketPath(a).has_value(); });
}

void SetLimits(grpc::ServerBuilder* builder) {
  // Past this many threads, gRPC answers RESOURCE_EXHAUSTED.
  builder->SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxConcurrentCalls));
  builder->SetMaxReceiveMessageSize(kMaxRequestBytes);
  // Clients may ping as often as they like. The daemon never does, because one that is suspended
  // could not answer.
  builder->AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder->AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, INT_MAX);
}

void Adopt(grpc::Server* server, UniqueFd socket) {
  fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  grpc::AddInsecureChannelFromFd(server, socket.Release());
}

absl::Status Listen(const std::string& address, const std::string& group, grpc::Server* server,
                    const std::shared_ptr<TlsAcceptor>& acceptor) {
  if (const std::optional<std::string> path = SocketPath(address)) {
    ASSIGN_OR_RETURN(UniqueFd socket, ListenOnSocketPath(*path, group));
    AcceptForever(std::move(socket), std::bind_front(Adopt, server));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(std::vector<UniqueFd> sockets, ListenOnTcp(WithDefaultPort(address)));
  for (UniqueFd& socket : sockets) {
    AcceptForever(std::move(socket), [acceptor](UniqueFd fd) {
      TlsAcceptor::NewConnectionParameters connection;
      connection.fd = fd.Release();
      acceptor->HandleNewConnection(&connection);
    });
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckServerOptions(const ServerOptions& options) {
  if (!ListensOnTcp(options)) return absl::OkStatus();
  return TcpServerCredentials(options.credentials).status();
}

absl::Status StartServer(const ServerOptions& options, const std::vector<grpc::Service*>& services,
                         std::vector<UniqueFd> connections) {
  // A private daemon has no address at which a tool could use these, and starts faster without.
  if (!options.addresses.empty()) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  }
  grpc::ServerBuilder builder;
  SetLimits(&builder);
  for (grpc::Service* service : services) builder.RegisterService(service);
  std::shared_ptr<TlsAcceptor> acceptor;
  if (ListensOnTcp(options)) {
    ASSIGN_OR_RETURN(auto credentials, TcpServerCredentials(options.credentials));
    acceptor = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        std::move(credentials));
  }
  static grpc::Server* const server = builder.BuildAndStart().release();
  if (server == nullptr) return absl::InternalError("gRPC could not start its server");
  for (const std::string& address : options.addresses) {
    RETURN_IF_ERROR(Listen(address, options.socket_group, server, acceptor));
  }
  for (UniqueFd& connection : connections) Adopt(server, std::move(connection));
  return absl::OkStatus();
}

}  // namespace tracectl
