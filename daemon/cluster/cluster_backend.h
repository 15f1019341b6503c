#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/backend/backend.h"
#include "daemon/cluster/cluster.h"
#include "daemon/cluster/fan_out.h"
#include "daemon/cluster/source_directory.h"

namespace tracectl {

// Answers for this daemon and its peers as one. Each node filters and aggregates its own sources,
// and this merges what they send. A peer that fails becomes a gap in the answer.
//
// One object serves one call of the API, on one thread. It plans once, so all the parts of an
// export or an analysis share one listing, and get each file from the same node.
class ClusterBackend final : public Backend {
 public:
  // Borrows `cluster`.
  explicit ClusterBackend(Cluster* cluster)
      : nodes_(cluster->nodes), directory_(cluster->directory) {}

  absl::StatusOr<v1::GetStatusResponse> GetStatus(const v1::GetStatusRequest& request,
                                                  const Cancellation& cancellation) override;
  absl::Status Wait(const v1::WaitRequest& request, const Cancellation& cancellation,
                    ReplyStream<v1::Progress> reply) override;
  absl::StatusOr<v1::ListSourcesResponse> ListSources(const v1::ListSourcesRequest& request,
                                                      const Cancellation& cancellation) override;
  absl::StatusOr<v1::ListTracksResponse> ListTracks(const v1::ListTracksRequest& request,
                                                    const Cancellation& cancellation) override;
  absl::Status Subscribe(const v1::SubscribeRequest& request, const Cancellation& cancellation,
                         ReplyStream<v1::Change> reply) override;
  absl::Status Query(const v1::QueryRequest& request, const Cancellation& cancellation,
                     ReplyStream<v1::EventBatch> reply) override;
  absl::StatusOr<v1::CountResponse> Count(const v1::CountRequest& request,
                                          const Cancellation& cancellation) override;
  absl::StatusOr<v1::FindHitResponse> FindHit(const v1::FindHitRequest& request,
                                              const Cancellation& cancellation) override;
  absl::StatusOr<v1::GetEventResponse> GetEvent(const v1::GetEventRequest& request,
                                                const Cancellation& cancellation) override;
  absl::Status ListFlows(const v1::ListFlowsRequest& request, const Cancellation& cancellation,
                         ReplyStream<v1::FlowBatch> reply) override;
  absl::StatusOr<v1::ViewportResponse> GetViewport(const v1::ViewportRequest& request,
                                                   const Cancellation& cancellation) override;
  absl::StatusOr<v1::Evidence> CollectEvidence(const v1::EvidenceRequest& request,
                                               const Cancellation& cancellation) override;

 private:
  absl::StatusOr<const Plan*> PlanFor(const v1::Filter& filter, const Cancellation& cancellation);
  absl::StatusOr<Plan> MakeCheckedPlan(const v1::Filter& filter, const Cancellation& cancellation);
  absl::StatusOr<size_t> NodeOf(const std::string& key, const Cancellation& cancellation);

  // Starts each node on its share of `request`.
  template <typename Request>
  void StartShares(const Plan& plan, Request request, UntypedFanOut* calls);
  // Waits for the running nodes, and merges their replies and gaps into `merged`.
  template <typename Reply, typename Merge>
  absl::StatusOr<Reply> Gather(FanOut<Reply>& calls, Reply merged, const Merge& merge);
  // Both of the above, after making the plan.
  template <typename Reply, typename Request, typename Merge>
  absl::StatusOr<Reply> AskShares(const std::string& method, const Request& request,
                                  const Cancellation& cancellation, const Merge& merge);

  Nodes& nodes_;
  SourceDirectory& directory_;
  std::map<std::vector<std::string>, Plan> plans_;  // By the patterns of their runs.
};

}  // namespace tracectl
