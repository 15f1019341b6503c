#include "daemon/rpc/services.h"

#include <atomic>
#include <functional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "daemon/formats/log/rules/presets.h"
#include "daemon/log_tools/convert.h"
#include "daemon/log_tools/test_rules.h"
#include "daemon/report/report.h"
#include "dial/dial.h"
#include "dial/grpc_status.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"
#include "tracectl/v1/log_service.grpc.pb.h"
#include "tracectl/v1/report_service.grpc.pb.h"
#include "tracectl/v1/sql_service.grpc.pb.h"
#include "tracectl/v1/trace_service.grpc.pb.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

using Context = grpc::ServerContext;

bool IsPeerCall(const Context& context) { return context.client_metadata().contains(kPeerCallKey); }

std::shared_ptr<Backend> BackendFor(const Context& context, const Backends& backends) {
  return IsPeerCall(context) ? backends.for_peers : backends.for_users();
}

// Requested once the client cancels, the deadline passes, or the server stops.
Cancellation CancellationOf(Context* context) {
  // IsCancelled() polls the network, which is too slow for inner loops and for many threads at
  // once.
  constexpr int64_t kPollIntervalNs = 2'000'000;
  struct State {
    std::atomic<int64_t> next_poll_ns;
    std::atomic<bool> cancelled;
  };
  const auto state =
      std::make_shared<State>(absl::ToInt64Nanoseconds(SteadyNow()) + kPollIntervalNs, false);
  return Cancellation([context, state] {
    const int64_t now_ns = absl::ToInt64Nanoseconds(SteadyNow());
    int64_t due_ns = state->next_poll_ns.load(std::memory_order_relaxed);
    if (now_ns >= due_ns &&
        state->next_poll_ns.compare_exchange_strong(due_ns, now_ns + kPollIntervalNs) &&
        context->IsCancelled()) {
      state->cancelled = true;
    }
    return state->cancelled.load();
  });
}

void CompressIfAsked(Context* context) {
  if (context->client_metadata().contains(kCompressKey)) {
    context->set_compression_level(GRPC_COMPRESS_LEVEL_LOW);
  }
}

// Ends a unary call with `result`.
template <typename Response>
grpc::Status Respond(Context* context, absl::StatusOr<Response> result, Response* response) {
  if (!result.ok()) return ToGrpc(result.status());
  CompressIfAsked(context);
  *response = *std::move(result);
  return grpc::Status::OK;
}

// The same for a call whose memory follows the size of the job.
template <typename Method, typename Request, typename Response>
grpc::Status RespondWithinBudget(Context* context, const Backends& backends, absl::string_view name,
                                 Method method, const Request& request, Response* response) {
  MemoryBudget& budget = IsPeerCall(*context) ? *backends.peers_budget : *backends.users_budget;
  absl::StatusOr<Response> result;
  const absl::Status status =
      budget.Run(name, CancellationOf(context), [&](const Cancellation& cancellation) {
        result = std::invoke(method, *BackendFor(*context, backends), request, cancellation);
        return result.status();
      });
  return status.ok() ? Respond(context, std::move(result), response) : ToGrpc(status);
}

// Returns a function that serves as a ReplyStream.
template <typename Message>
auto StreamTo(Context* context, grpc::ServerWriter<Message>* writer) {
  CompressIfAsked(context);
  return [writer](const Message& message) {
    return writer->Write(message) ? absl::OkStatus() : absl::CancelledError("the client is gone");
  };
}

// Makes a change, if the call came through a Unix socket.
grpc::Status Administer(const Context& context, absl::FunctionRef<absl::Status()> change) {
  const std::string peer = context.peer();
  if (absl::StartsWith(peer, "unix:") || absl::StartsWith(peer, "fd:")) return ToGrpc(change());
  return ToGrpc(absl::PermissionDeniedError(
      "a daemon is read-only over TCP; run this on its node, or through an SSH tunnel to its "
      "socket"));
}

// Each defines a service's method as the call of Backend that has the same name.
#define SERVE_UNARY(Name, Request, Response)                                              \
  grpc::Status Name(Context* context, const v1::Request* request, v1::Response* response) \
      override {                                                                          \
    const auto backend = BackendFor(*context, backends_);                                 \
    return Respond(context, backend->Name(*request, CancellationOf(context)), response);  \
  }
#define SERVE_ANALYSIS(Name, Request, Response)                                                \
  grpc::Status Name(Context* context, const v1::Request* request, v1::Response* response)      \
      override {                                                                               \
    return RespondWithinBudget(context, backends_, #Name, &Backend::Name, *request, response); \
  }
#define SERVE_STREAM(Name, Request, Message)                                                    \
  grpc::Status Name(Context* context, const v1::Request* request,                               \
                    grpc::ServerWriter<v1::Message>* writer) override {                         \
    const auto backend = BackendFor(*context, backends_);                                       \
    return ToGrpc(backend->Name(*request, CancellationOf(context), StreamTo(context, writer))); \
  }

class TraceService final : public v1::TraceService::Service {
 public:
  TraceService(Backends backends, Ingester* ingester)
      : backends_(std::move(backends)), ingester_(ingester) {}

  grpc::Status Watch(Context* context, const v1::WatchRequest* request,
                     v1::WatchResponse* /*response*/) override {
    return Administer(*context, [&] {
      return ingester_->Watch({.paths = {request->paths().begin(), request->paths().end()},
                               .run = request->run(),
                               .timezone = request->timezone(),
                               .arguments = request->arguments(),
                               .once = request->once(),
                               .exclude = {request->exclude().begin(), request->exclude().end()}});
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

  SERVE_UNARY(GetStatus, GetStatusRequest, GetStatusResponse)
  SERVE_UNARY(ListRuns, ListRunsRequest, ListRunsResponse)
  SERVE_UNARY(ListSources, ListSourcesRequest, ListSourcesResponse)
  SERVE_UNARY(ListTracks, ListTracksRequest, ListTracksResponse)
  SERVE_UNARY(Count, CountRequest, CountResponse)
  SERVE_UNARY(FindHit, FindHitRequest, FindHitResponse)
  SERVE_UNARY(GetEvent, GetEventRequest, GetEventResponse)
  SERVE_UNARY(GetViewport, ViewportRequest, ViewportResponse)
  SERVE_STREAM(Wait, WaitRequest, Progress)
  SERVE_STREAM(Subscribe, SubscribeRequest, Change)
  SERVE_STREAM(Query, QueryRequest, EventBatch)
  SERVE_STREAM(ListFlows, ListFlowsRequest, FlowBatch)
  SERVE_STREAM(Export, ExportRequest, ExportChunk)

 private:
  const Backends backends_;
  Ingester* const ingester_;
};

class AnalysisService final : public v1::AnalysisService::Service {
 public:
  explicit AnalysisService(Backends backends) : backends_(std::move(backends)) {}

  SERVE_ANALYSIS(Stats, StatsRequest, StatsResponse)
  SERVE_ANALYSIS(Flame, FlameRequest, FlameResponse)
  SERVE_ANALYSIS(Breakdown, BreakdownRequest, BreakdownResponse)
  SERVE_ANALYSIS(Pace, PaceRequest, PaceResponse)
  SERVE_ANALYSIS(Collectives, CollectivesRequest, CollectivesResponse)
  SERVE_ANALYSIS(Memory, MemoryRequest, MemoryResponse)
  SERVE_ANALYSIS(Stragglers, StragglersRequest, StragglersResponse)
  SERVE_ANALYSIS(Stalls, StallsRequest, StallsResponse)
  SERVE_ANALYSIS(Why, WhyRequest, WhyResponse)
  SERVE_ANALYSIS(Stacks, StacksRequest, StacksResponse)
  SERVE_ANALYSIS(Diff, DiffRequest, DiffResponse)
  SERVE_ANALYSIS(Summary, SummaryRequest, SummaryResponse)
  SERVE_ANALYSIS(CollectEvidence, EvidenceRequest, Evidence)

 private:
  const Backends backends_;
};

class SqlService final : public v1::SqlService::Service {
 public:
  explicit SqlService(Backends backends) : backends_(std::move(backends)) {}

  SERVE_STREAM(Sql, SqlRequest, SqlBatch)
  SERVE_STREAM(ScanTable, TableScan, TableRows)

 private:
  const Backends backends_;
};

class ReportService final : public v1::ReportService::Service {
 public:
  explicit ReportService(Backends backends) : backends_(std::move(backends)) {}

  grpc::Status Report(Context* context, const v1::ReportRequest* request,
                      v1::ReportResponse* response) override {
    return RespondWithinBudget(context, backends_, "Report", MakeReport, *request, response);
  }

 private:
  const Backends backends_;
};

class LogService final : public v1::LogService::Service {
 public:
  grpc::Status Convert(Context* context, const v1::ConvertRequest* request,
                       grpc::ServerWriter<v1::ConvertChunk>* writer) override {
    return ToGrpc(ConvertLogs(*request, StreamTo(context, writer)));
  }

  grpc::Status TestRules(Context* context, const v1::TestRulesRequest* request,
                         v1::TestRulesResponse* response) override {
    return Respond(context, tracectl::TestRules(*request, CancellationOf(context)), response);
  }

  grpc::Status ListPresets(Context* /*context*/, const v1::ListPresetsRequest* request,
                           v1::ListPresetsResponse* response) override {
    for (const Preset& preset : AllPresets()) {
      if (!request->name().empty() && request->name() != preset.name) continue;
      v1::ListPresetsResponse::Preset& listed = *response->add_presets();
      listed.set_name(std::string(preset.name));
      listed.set_summary(std::string(preset.summary()));
      listed.set_yaml(std::string(preset.yaml));
    }
    return response->presets().empty() ? ToGrpc(FindPreset(request->name()).status())
                                       : grpc::Status::OK;
  }
};

}  // namespace

std::vector<grpc::Service*> MakeServices(const Backends& backends, Ingester* ingester,
                                         bool is_private) {
  std::vector<grpc::Service*> services = {new TraceService(backends, ingester),
                                          new AnalysisService(backends), new SqlService(backends),
                                          new ReportService(backends)};
  if (is_private) services.push_back(new LogService);
  return services;
}

}  // namespace tracectl
