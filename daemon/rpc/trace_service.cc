#include "daemon/rpc/trace_service.h"

#include <utility>

#include "tracectl/v1/trace_service.grpc.pb.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

class TraceService final : public v1::TraceService::Service {
 public:
  using Context = grpc::ServerContext;

  TraceService(Backends backends, Ingester* ingester)
      : backends_(std::move(backends)), ingester_(ingester) {}

  grpc::Status Watch(Context* context, const v1::WatchRequest* request,
                     v1::WatchResponse* /*response*/) override {
    return Administer(*context, [&] {
      return ingester_->Watch({.paths = {request->paths().begin(), request->paths().end()},
                               .run = request->run(),
                               .timezone = request->timezone(),
                               .arguments = request->arguments(),
                               .once = request->once()});
    });
  }
  grpc::Status Unwatch(Context* context, const v1::UnwatchRequest* request,
                       v1::UnwatchResponse* /*response*/) override {
    return Administer(*context, [&] { return ingester_->Unwatch(request->path()); });
  }
  grpc::Status Forget(Context* context, const v1::ForgetRequest* request,
                      v1::ForgetResponse* response) override {
    return Administer(*context, [&]() -> absl::Status {
      ASSIGN_OR_RETURN(const uint64_t sources, ingester_->Forget(request->run()));
      response->set_sources(sources);
      return absl::OkStatus();
    });
  }

  grpc::Status GetStatus(Context* context, const v1::GetStatusRequest* request,
                         v1::GetStatusResponse* response) override {
    return Unary(&Backend::GetStatus, context, *request, response);
  }
  grpc::Status ListRuns(Context* context, const v1::ListRunsRequest* request,
                        v1::ListRunsResponse* response) override {
    return Unary(&Backend::ListRuns, context, *request, response);
  }
  grpc::Status ListSources(Context* context, const v1::ListSourcesRequest* request,
                           v1::ListSourcesResponse* response) override {
    return Unary(&Backend::ListSources, context, *request, response);
  }
  grpc::Status ListTracks(Context* context, const v1::ListTracksRequest* request,
                          v1::ListTracksResponse* response) override {
    return Unary(&Backend::ListTracks, context, *request, response);
  }
  grpc::Status Count(Context* context, const v1::CountRequest* request,
                     v1::CountResponse* response) override {
    return Unary(&Backend::Count, context, *request, response);
  }
  grpc::Status FindHit(Context* context, const v1::FindHitRequest* request,
                       v1::FindHitResponse* response) override {
    return Unary(&Backend::FindHit, context, *request, response);
  }
  grpc::Status GetEvent(Context* context, const v1::GetEventRequest* request,
                        v1::GetEventResponse* response) override {
    return Unary(&Backend::GetEvent, context, *request, response);
  }
  grpc::Status GetViewport(Context* context, const v1::ViewportRequest* request,
                           v1::ViewportResponse* response) override {
    return Unary(&Backend::GetViewport, context, *request, response);
  }
  grpc::Status Wait(Context* context, const v1::WaitRequest* request,
                    grpc::ServerWriter<v1::Progress>* writer) override {
    return Streamed(&Backend::Wait, context, *request, writer);
  }
  grpc::Status Subscribe(Context* context, const v1::SubscribeRequest* request,
                         grpc::ServerWriter<v1::Change>* writer) override {
    return Streamed(&Backend::Subscribe, context, *request, writer);
  }
  grpc::Status Query(Context* context, const v1::QueryRequest* request,
                     grpc::ServerWriter<v1::EventBatch>* writer) override {
    return Streamed(&Backend::Query, context, *request, writer);
  }
  grpc::Status ListFlows(Context* context, const v1::ListFlowsRequest* request,
                         grpc::ServerWriter<v1::FlowBatch>* writer) override {
    return Streamed(&Backend::ListFlows, context, *request, writer);
  }
  grpc::Status Export(Context* context, const v1::ExportRequest* request,
                      grpc::ServerWriter<v1::ExportChunk>* writer) override {
    return Streamed(&Backend::Export, context, *request, writer);
  }

 private:
  static grpc::Status Administer(const Context& context, absl::FunctionRef<absl::Status()> change) {
    const absl::Status allowed = RequireLocalCaller(context);
    return ToGrpc(allowed.ok() ? change() : allowed);
  }

  template <typename Method, typename Request, typename Response>
  grpc::Status Unary(Method method, Context* context, const Request& request, Response* response) {
    return Respond(context, (*backends_.For(*context).*method)(request, CancellationOf(context)),
                   response);
  }

  template <typename Method, typename Request, typename Message>
  grpc::Status Streamed(Method method, Context* context, const Request& request,
                        grpc::ServerWriter<Message>* writer) {
    return ToGrpc((*backends_.For(*context).*method)(request, CancellationOf(context),
                                                     StreamTo(context, writer)));
  }

  const Backends backends_;
  Ingester* const ingester_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewTraceService(Backends backends, Ingester* ingester) {
  return std::make_unique<TraceService>(std::move(backends), ingester);
}

}  // namespace tracectl
