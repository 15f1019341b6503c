#include "daemon/app/daemon.h"

#include <sys/socket.h>
#include <unistd.h>

#include <functional>
#include <utility>
#include <vector>

#include "daemon/backend/local_backend.h"
#include "daemon/cluster/cluster_backend.h"
#include "daemon/migration/migration.h"
#include "daemon/rpc/services.h"
#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<std::unique_ptr<Daemon>> Daemon::Start(const DaemonConfig& config) {
  LimitWorkers(config.threads);
  auto daemon = std::make_unique<Daemon>();
  // The store comes first: it checks the directory in which the default socket lies.
  StoreOptions store = config.store;
  store.migrate = std::bind_front(MigrateStateDirectory, config.host);
  ASSIGN_OR_RETURN(daemon->store_, Store::Open(std::move(store)));
  ASSIGN_OR_RETURN(daemon->server_, Server::Claim(config.server));
  ASSIGN_OR_RETURN(
      daemon->ingester_,
      Ingester::Start(daemon->store_.get(), {.config = config.ingest, .host = config.host}));
  RETURN_IF_ERROR(daemon->Serve(config));
  return daemon;
}

absl::Status Daemon::Serve(const DaemonConfig& config) {
  using Asker = LocalBackend::Asker;
  local_ = std::make_shared<LocalBackend>(store_.get(), ingester_.get(), config.host, Asker::kUser);
  Backends backends{.for_users = [this] { return local_; },
                    .for_peers = std::make_shared<LocalBackend>(store_.get(), ingester_.get(),
                                                                config.host, Asker::kPeer)};

  std::vector<UniqueFd> connections;
  if (config.private_fd) connections.emplace_back(dup(*config.private_fd));
  if (!config.peers.empty()) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0) {
      return ErrnoStatus("cannot make a socket pair");
    }
    connections.emplace_back(ends[0]);
    ASSIGN_OR_RETURN(
        cluster_, Cluster::Connect(DialSocket(ends[1]), config.peers, config.server.credentials));
    backends.for_users = [this] { return std::make_shared<ClusterBackend>(cluster_.get()); };
  }
  if (!config.metrics_address.empty()) {
    // Prometheus scrapes every node, so each reports only on its own files.
    ASSIGN_OR_RETURN(metrics_, MetricsEndpoint::Start(config.metrics_address, local_.get()));
  }

  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(NewTraceService(backends, ingester_.get()));
  services.push_back(NewAnalysisService(backends));
  if (config.private_fd) services.push_back(NewLogService());
  RETURN_IF_ERROR(server_->Start(std::move(services)));
  for (UniqueFd& connection : connections) server_->Adopt(std::move(connection));
  return absl::OkStatus();
}

absl::Status Daemon::Check(const DaemonConfig& config) {
  if (!config.peers.empty()) {
    RETURN_IF_ERROR(Dial(config.peers.front(), config.server.credentials).status());
  }
  return Ingester::Check(config.ingest);
}

absl::Status Daemon::Reload(const DaemonConfig& config) {
  RETURN_IF_ERROR(ingester_->Reconfigure(config.ingest));
  LimitWorkers(config.threads);
  return absl::OkStatus();
}

absl::Status Daemon::Stop() {
  ingester_->Stop();
  return store_->Commit();
}

}  // namespace tracectl
