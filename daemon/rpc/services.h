#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "daemon/backend/backend.h"
#include "daemon/ingest/ingester.h"
#include "daemon/rpc/memory_budget.h"
#include "grpcpp/impl/service_type.h"

// The services of proto/tracectl/v1. They only translate between gRPC and the code that answers.

namespace tracectl {

// Who answers a call.
struct Backends {
  // Asked once for each call. The result covers the peers, if there are any.
  std::function<std::shared_ptr<Backend>()> for_users;
  // Never forwards, so two daemons may list each other.
  std::shared_ptr<Backend> for_peers;
  // For the analyses of each. With one for both, a user's could wait for its own node's part.
  std::shared_ptr<MemoryBudget> users_budget;
  std::shared_ptr<MemoryBudget> peers_budget;
};

// They last until the process ends, and borrow `ingester`. The service for logs reads any file that
// its caller names, so only a private daemon has it, whose one client is the user who started it.
std::vector<grpc::Service*> MakeServices(const Backends& backends, Ingester* ingester,
                                         bool is_private);

}  // namespace tracectl
