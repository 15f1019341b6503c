#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/cluster/fan_out.h"
#include "daemon/cluster/source_directory.h"
#include "dial/dial.h"

namespace tracectl {

// This daemon and its peers, with what is remembered of them from call to call. Thread-safe.
struct Cluster {
  // `self` leads back to this daemon, so that it is asked like any other node.
  static absl::StatusOr<std::unique_ptr<Cluster>> Connect(std::shared_ptr<grpc::Channel> self,
                                                          const std::vector<std::string>& peers,
                                                          const Credentials& credentials);

  Nodes nodes;
  SourceDirectory directory{&nodes};
};

}  // namespace tracectl
