#pragma once

#include "absl/status/status.h"
#include "grpcpp/support/status.h"

namespace tracectl {

// The two libraries number their codes alike.

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

// Leaves out the middle of a message that is too long for clients to accept.
grpc::Status ToGrpc(const absl::Status& status);

}  // namespace tracectl
