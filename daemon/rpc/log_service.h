#pragma once

#include <memory>

#include "grpcpp/impl/service_type.h"

namespace tracectl {

// Serves proto/tracectl/v1/log_service.proto. It reads any file that its caller names, so it is
// only for a private daemon, whose one client is the user who started it.
std::unique_ptr<grpc::Service> NewLogService();

}  // namespace tracectl
