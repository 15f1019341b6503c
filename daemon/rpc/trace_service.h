#pragma once

#include <memory>

#include "daemon/ingest/ingester.h"
#include "daemon/rpc/call.h"
#include "grpcpp/impl/service_type.h"

namespace tracectl {

// Serves proto/tracectl/v1/trace_service.proto. `ingester` is borrowed.
std::unique_ptr<grpc::Service> NewTraceService(Backends backends, Ingester* ingester);

}  // namespace tracectl
