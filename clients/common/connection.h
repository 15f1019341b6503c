#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "absl/status/statusor.h"
#include "clients/common/connection_options.h"
#include "clients/common/private_daemon.h"
#include "grpcpp/channel.h"
#include "grpcpp/client_context.h"
#include "grpcpp/support/sync_stream.h"
#include "tracectl/v1/trace_service.grpc.pb.h"

namespace tracectl {

using TraceStub = v1::TraceService::Stub;

// The socket of this machine's daemon: the user's own if it runs, else the system service's.
std::string ChooseSocket(const std::string& user_socket, const std::string& system_socket);

// What a client that is given no files reads instead of asking a daemon: the directory of the
// latest `tracectl run`. Unset if there is none, or if a daemon is named, configured or running.
std::optional<std::string> LatestRunIfNoDaemon(const ConnectionOptions& options);
inline constexpr char kLatestRunNote[] = "No daemon runs, so this is about your latest run, ";

// A client's link to its one daemon. Safe to use from any thread.
class Connection {
 public:
  enum class Purpose {
    // Ask the daemon or the hosts that the options name, else the configured ones, else this
    // machine's daemon. Several hosts are asked through a private daemon.
    kAskDaemon,
    // Start a private daemon to read files; see file_arguments.h.
    kReadFiles,
  };

  // `options` are as the flags gave them. Returns at once: a daemon that cannot be reached or
  // started fails the first call.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const ConnectionOptions& options,
                                                          Purpose purpose);

  // Calls a method of any service: `Call(&TraceStub::ListRuns, request)`. Pass a `context` to set a
  // deadline or to cancel.
  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const std::type_identity_t<Request>& request,
                                grpc::ClientContext* context = nullptr) const {
    grpc::ClientContext plain;
    Response response;
    const grpc::Status status =
        (Stub(channel_).*method)(Prepare(context, &plain), request, &response);
    if (!status.ok()) return Explain(status);
    return response;
  }

  // Likewise for a method that streams. An error from `absl::Status on_reply(Reply&)` cancels the
  // call and is returned.
  template <typename Stub, typename Request, typename Reply, typename OnReply>
  absl::Status Stream(std::unique_ptr<grpc::ClientReader<Reply>> (Stub::*method)(
                          grpc::ClientContext*, const Request&),
                      const std::type_identity_t<Request>& request, OnReply on_reply,
                      grpc::ClientContext* context = nullptr) const {
    grpc::ClientContext plain;
    context = Prepare(context, &plain);
    Stub stub(channel_);
    const auto reader = (stub.*method)(context, request);
    absl::Status handled;
    for (Reply reply; handled.ok() && reader->Read(&reply);) handled = on_reply(reply);
    if (!handled.ok()) context->TryCancel();
    const grpc::Status status = reader->Finish();
    return handled.ok() ? Explain(status) : handled;
  }

  // Adds the cause and the remedy to a failure to reach the daemon. Keeps the code.
  absl::Status Explain(const grpc::Status& status) const;

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  bool is_private() const { return private_daemon_ != nullptr; }
  // "unix:PATH" or "HOST[:PORT]"; for a private daemon, its hosts if it has any.
  const std::string& address() const { return address_; }

 private:
  Connection() = default;

  // Returns `given` if there is one, else `plain`, with what this connection adds to each call.
  grpc::ClientContext* Prepare(grpc::ClientContext* given, grpc::ClientContext* plain) const;

  std::string address_;
  bool compress_ = false;
  std::unique_ptr<PrivateDaemon> private_daemon_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace tracectl
