#include "daemon/rpc/server.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <optional>

#include "daemon/rpc/tls.h"
#include "daemon/rpc/unix_socket.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/server_posix.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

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

}  // namespace

absl::Status Server::Check(const ServerOptions& options) {
  if (!ListensOnTcp(options)) return absl::OkStatus();
  return TcpServerCredentials(options.credentials).status();
}

absl::StatusOr<std::unique_ptr<Server>> Server::Claim(ServerOptions options) {
  RETURN_IF_ERROR(Check(options));
  std::unique_ptr<Server> server(new Server(std::move(options)));
  for (const std::string& address : server->options_.addresses) {
    if (const std::optional<std::string> path = SocketPath(address)) {
      ASSIGN_OR_RETURN(server->locks_.emplace_back(), LockSocketPath(*path));
    }
  }
  return server;
}

Server::~Server() {
  listeners_.clear();
  if (server_ != nullptr) server_->Shutdown(std::chrono::system_clock::now());
}

absl::Status Server::Start(std::vector<std::unique_ptr<grpc::Service>> services) {
  services_ = std::move(services);
  // A private daemon has no address at which a tool could use these, and starts faster without.
  if (!options_.addresses.empty()) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  }
  grpc::ServerBuilder builder;
  SetLimits(&builder);
  for (const auto& service : services_) builder.RegisterService(service.get());
  if (ListensOnTcp(options_)) {
    ASSIGN_OR_RETURN(auto credentials, TcpServerCredentials(options_.credentials));
    tls_acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        std::move(credentials));
  }
  server_ = builder.BuildAndStart();
  if (server_ == nullptr) return absl::InternalError("gRPC could not start its server");
  for (const std::string& address : options_.addresses) RETURN_IF_ERROR(Listen(address));
  return absl::OkStatus();
}

absl::Status Server::Listen(const std::string& address) {
  if (const std::optional<std::string> path = SocketPath(address)) {
    ASSIGN_OR_RETURN(UniqueFd socket, ListenOnSocketPath(*path, options_.socket_group));
    listeners_.emplace_back(std::move(socket), [this](UniqueFd fd) { Adopt(std::move(fd)); });
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(std::vector<UniqueFd> sockets, ListenOnTcp(WithDefaultPort(address)));
  for (UniqueFd& socket : sockets) {
    listeners_.emplace_back(std::move(socket), [this](UniqueFd fd) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
      connection.fd = fd.Release();
      tls_acceptor_->HandleNewConnection(&connection);
    });
  }
  return absl::OkStatus();
}

void Server::Adopt(UniqueFd socket) {
  fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  grpc::AddInsecureChannelFromFd(server_.get(), socket.Release());
}

}  // namespace tracectl
