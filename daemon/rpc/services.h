#pragma once

#include <functional>
#include <memory>

#include "daemon/backend/backend.h"
#include "daemon/ingest/ingester.h"
#include "grpcpp/impl/service_type.h"

// The services of proto/tracectl/v1. They only translate between gRPC and the code that answers.

namespace tracectl {

// Who answers a call.
struct Backends {
  // Asked once for each call. The result covers the peers, if there are any.
  std::function<std::shared_ptr<Backend>()> for_users;
  // Never forwards, so two daemons may list each other.
  std::shared_ptr<Backend> for_peers;
};

// `ingester` is borrowed.
std::unique_ptr<grpc::Service> NewTraceService(Backends backends, Ingester* ingester);

std::unique_ptr<grpc::Service> NewAnalysisService(Backends backends);

// It reads any file that its caller names, so it is only for a private daemon, whose one client is
// the user who started it.
std::unique_ptr<grpc::Service> NewLogService();

}  // namespace tracectl
