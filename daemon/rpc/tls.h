#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "dial/dial.h"
#include "grpcpp/security/server_credentials.h"

namespace tracectl {

// Credentials for a TCP port. They admit a client whose certificate `ca_file` signed, or that sends
// the token, and nobody else, to any service. Fails unless there is a certificate, its key, and at
// least one of those two ways in.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TcpServerCredentials(
    const Credentials& files);

}  // namespace tracectl
