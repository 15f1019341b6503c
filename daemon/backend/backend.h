#pragma once

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "daemon/analysis/answers.h"
#include "daemon/query/reply_stream.h"
#include "daemon/sql/rows.h"
#include "tracectl/v1/events.pb.h"
#include "tracectl/v1/evidence.pb.h"
#include "tracectl/v1/sources.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// Answers the read-only calls of the API, for one node or for a cluster, knowing no transport.
// proto/tracectl/v1 is the contract of each. Thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual absl::StatusOr<v1::GetStatusResponse> GetStatus(const v1::GetStatusRequest& request,
                                                          const Cancellation& cancellation) = 0;
  virtual absl::Status Wait(const v1::WaitRequest& request, const Cancellation& cancellation,
                            ReplyStream<v1::Progress> reply) = 0;
  virtual absl::StatusOr<v1::ListSourcesResponse> ListSources(const v1::ListSourcesRequest& request,
                                                              const Cancellation& cancellation) = 0;
  virtual absl::StatusOr<v1::ListTracksResponse> ListTracks(const v1::ListTracksRequest& request,
                                                            const Cancellation& cancellation) = 0;
  virtual absl::Status Subscribe(const v1::SubscribeRequest& request,
                                 const Cancellation& cancellation,
                                 ReplyStream<v1::Change> reply) = 0;
  virtual absl::Status Query(const v1::QueryRequest& request, const Cancellation& cancellation,
                             ReplyStream<v1::EventBatch> reply) = 0;
  virtual absl::StatusOr<v1::CountResponse> Count(const v1::CountRequest& request,
                                                  const Cancellation& cancellation) = 0;
  virtual absl::StatusOr<v1::FindHitResponse> FindHit(const v1::FindHitRequest& request,
                                                      const Cancellation& cancellation) = 0;
  virtual absl::StatusOr<v1::GetEventResponse> GetEvent(const v1::GetEventRequest& request,
                                                        const Cancellation& cancellation) = 0;
  virtual absl::Status ListFlows(const v1::ListFlowsRequest& request,
                                 const Cancellation& cancellation,
                                 ReplyStream<v1::FlowBatch> reply) = 0;
  virtual absl::StatusOr<v1::ViewportResponse> GetViewport(const v1::ViewportRequest& request,
                                                           const Cancellation& cancellation) = 0;
  virtual absl::StatusOr<v1::Evidence> CollectEvidence(const v1::EvidenceRequest& request,
                                                       const Cancellation& cancellation) = 0;
  // The tables of SQL, with what `filter` selects. `cancellation` must outlive them.
  virtual absl::StatusOr<std::unique_ptr<Tables>> OpenTables(const v1::Filter& filter,
                                                             const Cancellation& cancellation) = 0;

  // These are made of the calls above.
  absl::StatusOr<v1::ListRunsResponse> ListRuns(const v1::ListRunsRequest& request,
                                                const Cancellation& cancellation);
  absl::Status Export(const v1::ExportRequest& request, const Cancellation& cancellation,
                      ReplyStream<v1::ExportChunk> reply);
  absl::Status Sql(const v1::SqlRequest& request, const Cancellation& cancellation,
                   ReplyStream<v1::SqlBatch> reply);
  absl::Status ScanTable(const v1::TableScan& scan, const Cancellation& cancellation,
                         ReplyStream<v1::TableRows> reply);

  // So are the analyses, which conclude from the evidence that CollectEvidence returns.
  absl::StatusOr<v1::StatsResponse> Stats(const v1::StatsRequest& request,
                                          const Cancellation& cancellation) {
    return AnswerStats(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::FlameResponse> Flame(const v1::FlameRequest& request,
                                          const Cancellation& cancellation) {
    return AnswerFlame(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::BreakdownResponse> Breakdown(const v1::BreakdownRequest& request,
                                                  const Cancellation& cancellation) {
    return AnswerBreakdown(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::PaceResponse> Pace(const v1::PaceRequest& request,
                                        const Cancellation& cancellation) {
    return AnswerPace(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::CollectivesResponse> Collectives(const v1::CollectivesRequest& request,
                                                      const Cancellation& cancellation) {
    return AnswerCollectives(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::MemoryResponse> Memory(const v1::MemoryRequest& request,
                                            const Cancellation& cancellation) {
    return AnswerMemory(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::StragglersResponse> Stragglers(const v1::StragglersRequest& request,
                                                    const Cancellation& cancellation) {
    return AnswerStragglers(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::StallsResponse> Stalls(const v1::StallsRequest& request,
                                            const Cancellation& cancellation) {
    return AnswerStalls(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::WhyResponse> Why(const v1::WhyRequest& request,
                                      const Cancellation& cancellation) {
    return AnswerWhy(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::StacksResponse> Stacks(const v1::StacksRequest& request,
                                            const Cancellation& cancellation) {
    return AnswerStacks(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::DiffResponse> Diff(const v1::DiffRequest& request,
                                        const Cancellation& cancellation) {
    return AnswerDiff(request, EvidenceOf{this, cancellation});
  }
  absl::StatusOr<v1::SummaryResponse> Summary(const v1::SummaryRequest& request,
                                              const Cancellation& cancellation);

 private:
  struct EvidenceOf {
    absl::StatusOr<v1::Evidence> operator()(const v1::EvidenceRequest& request) const {
      return backend->CollectEvidence(request, cancellation);
    }

    Backend* backend;
    const Cancellation& cancellation;
  };
};

}  // namespace tracectl
