#include "daemon/rpc/server.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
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

std::optional<std::string> SocketPath(absl::string_view address) {
  if (!absl::ConsumePrefix(&address, "unix:")) return std::nullopt;
  return std::string(absl::StripPrefix(address, "//"));
}

void SetLimits(grpc::ServerBuilder* builder) {
  // Past this many threads, gRPC answers RESOURCE_EXHAUSTED.
  builder->SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxConcurrentCalls));
  builder->SetMaxReceiveMessageSize(kMaxRequestBytes);
  // Otherwise a second daemon would share the port, and each would get half of the clients.
  builder->AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder->AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                              kKeepaliveMs / 2);
  builder->AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
}

}  // namespace

absl::Status Server::Check(const ServerOptions& options) {
  if (std::ranges::all_of(options.addresses, [](auto& a) { return SocketPath(a).has_value(); })) {
    return absl::OkStatus();
  }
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
  for (const std::string& address : options_.addresses) {
    if (SocketPath(address)) {
      builder.AddListeningPort(address, grpc::InsecureServerCredentials());
      continue;
    }
    ASSIGN_OR_RETURN(auto credentials, TcpServerCredentials(options_.credentials));
    builder.AddListeningPort(WithDefaultPort(address), std::move(credentials));
  }
  server_ = builder.BuildAndStart();
  if (server_ == nullptr) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", absl::StrJoin(options_.addresses, ", "),
        "; check that each address is this node's and is free, and that the key fits the "
        "certificate"));
  }
  for (const std::string& address : options_.addresses) {
    const std::optional<std::string> path = SocketPath(address);
    if (path) RETURN_IF_ERROR(SetSocketAccess(*path, options_.socket_group));
  }
  return absl::OkStatus();
}

void Server::Adopt(UniqueFd socket) {
  fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  grpc::AddInsecureChannelFromFd(server_.get(), socket.Release());
}

}  // namespace tracectl
