#include "daemon/rpc/analysis_service.h"

#include <utility>

#include "daemon/analysis/answers.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

class AnalysisService final : public v1::AnalysisService::Service {
 public:
  using Context = grpc::ServerContext;

  explicit AnalysisService(Backends backends) : backends_(std::move(backends)) {}

  grpc::Status Stats(Context* context, const v1::StatsRequest* request,
                     v1::StatsResponse* response) override {
    return Respond(context, AnswerStats(*request, EvidenceFor(context)), response);
  }
  grpc::Status Breakdown(Context* context, const v1::BreakdownRequest* request,
                         v1::BreakdownResponse* response) override {
    return Respond(context, AnswerBreakdown(*request, EvidenceFor(context)), response);
  }
  grpc::Status Stragglers(Context* context, const v1::StragglersRequest* request,
                          v1::StragglersResponse* response) override {
    return Respond(context, AnswerStragglers(*request, EvidenceFor(context)), response);
  }
  grpc::Status Stalls(Context* context, const v1::StallsRequest* request,
                      v1::StallsResponse* response) override {
    return Respond(context, AnswerStalls(*request, EvidenceFor(context)), response);
  }
  grpc::Status Diff(Context* context, const v1::DiffRequest* request,
                    v1::DiffResponse* response) override {
    return Respond(context, AnswerDiff(*request, EvidenceFor(context)), response);
  }
  grpc::Status Summary(Context* context, const v1::SummaryRequest* request,
                       v1::SummaryResponse* response) override {
    return Respond(context, Summarise(context, *request), response);
  }
  grpc::Status CollectEvidence(Context* context, const v1::EvidenceRequest* request,
                               v1::Evidence* response) override {
    return Respond(context, EvidenceFor(context)(*request), response);
  }

 private:
  struct Collector {
    std::shared_ptr<Backend> backend;
    Cancellation cancellation;

    absl::StatusOr<v1::Evidence> operator()(const v1::EvidenceRequest& request) const {
      return backend->CollectEvidence(request, cancellation);
    }
  };

  Collector EvidenceFor(Context* context) const {
    return {backends_.For(*context), CancellationOf(context)};
  }

  absl::StatusOr<v1::SummaryResponse> Summarise(Context* context,
                                                const v1::SummaryRequest& request) const {
    const Collector collect = EvidenceFor(context);
    v1::ListRunsRequest list_runs;
    *list_runs.mutable_filter() = request.filter();
    ASSIGN_OR_RETURN(const auto runs, collect.backend->ListRuns(list_runs, collect.cancellation));
    v1::ListSourcesRequest list_sources;
    *list_sources.mutable_filter() = request.filter();
    ASSIGN_OR_RETURN(const auto sources,
                     collect.backend->ListSources(list_sources, collect.cancellation));
    return AnswerSummary(request, runs, sources, collect);
  }

  const Backends backends_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewAnalysisService(Backends backends) {
  return std::make_unique<AnalysisService>(std::move(backends));
}

}  // namespace tracectl
