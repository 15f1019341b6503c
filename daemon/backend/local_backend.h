#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "daemon/backend/backend.h"
#include "daemon/ingest/ingester.h"
#include "daemon/store/store.h"

namespace tracectl {

// Answers for this node alone.
class LocalBackend final : public Backend {
 public:
  // A run that this node lacks is a user's mistake, unless a peer asks on behalf of a cluster.
  enum class Asker { kUser, kPeer };

  // `store` and `ingester` are borrowed.
  LocalBackend(const Store* store, Ingester* ingester, std::string host, Asker asker);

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
  using SnapshotPtr = std::shared_ptr<const Snapshot>;

  // The current snapshot, if it has the filter's runs.
  absl::StatusOr<SnapshotPtr> SnapshotFor(const v1::Filter& filter) const;

  const Store* const store_;
  Ingester* const ingester_;
  const std::string host_;
  const Asker asker_;
  const int64_t started_ns_;
};

}  // namespace tracectl
