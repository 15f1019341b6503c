#include "daemon/cluster/cluster.h"

#include <utility>

#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Connect(std::shared_ptr<grpc::Channel> self,
                                                          const std::vector<std::string>& peers,
                                                          const Credentials& credentials) {
  auto cluster = std::make_unique<Cluster>();
  cluster->nodes.emplace_back("", std::move(self));
  for (const std::string& peer : peers) {
    ASSIGN_OR_RETURN(auto channel, Dial(peer, credentials, kPeerPingTimeoutMs));
    cluster->nodes.emplace_back(peer, std::move(channel));
  }
  return cluster;
}

}  // namespace tracectl
