#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "daemon/backend/backend.h"
#include "dial/grpc_status.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/sync_stream.h"
#include "util/cancellation.h"

// What every service does with a call.

namespace tracectl {

// Who answers a call.
struct Backends {
  // Asked once for each call. The result covers the peers, if there are any.
  std::function<std::shared_ptr<Backend>()> for_users;
  // Never forwards, so two daemons may list each other.
  std::shared_ptr<Backend> for_peers;

  std::shared_ptr<Backend> For(const grpc::ServerContext& context) const;
};

// Requested once the client cancels, the deadline passes, or the server stops.
Cancellation CancellationOf(grpc::ServerContext* context);

// PermissionDenied unless the call came through a Unix socket.
absl::Status RequireLocalCaller(const grpc::ServerContext& context);

// Asks for gzip if the client is far enough away for that to save time.
void CompressOnSlowLink(grpc::ServerContext* context);

// Ends a unary call with `result`.
template <typename Response>
grpc::Status Respond(grpc::ServerContext* context, absl::StatusOr<Response> result,
                     Response* response) {
  if (!result.ok()) return ToGrpc(result.status());
  CompressOnSlowLink(context);
  *response = *std::move(result);
  return grpc::Status::OK;
}

// Returns a function that serves as a ReplyStream.
template <typename Message>
auto StreamTo(grpc::ServerContext* context, grpc::ServerWriter<Message>* writer) {
  CompressOnSlowLink(context);
  return [writer](const Message& message) {
    return writer->Write(message) ? absl::OkStatus() : absl::CancelledError("the client is gone");
  };
}

}  // namespace tracectl
