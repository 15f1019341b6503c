#pragma once

#include <memory>

#include "daemon/rpc/call.h"
#include "grpcpp/impl/service_type.h"

namespace tracectl {

// Serves proto/tracectl/v1/analysis_service.proto.
std::unique_ptr<grpc::Service> NewAnalysisService(Backends backends);

}  // namespace tracectl
