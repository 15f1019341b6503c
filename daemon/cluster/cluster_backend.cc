#include "daemon/cluster/cluster_backend.h"

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/measures/move_evidence.h"
#include "daemon/analysis/measures/wide_jobs.h"
#include "daemon/cluster/batch_merger.h"
#include "daemon/cluster/cluster_status.h"
#include "daemon/cluster/cluster_tables.h"
#include "daemon/cluster/live_streams.h"
#include "daemon/query/events/find_hit.h"
#include "daemon/query/events/listings.h"
#include "daemon/query/filter/wildcards.h"
#include "daemon/query/keys.h"
#include "daemon/query/viewport/viewport.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr auto kConcatenate = [](auto& part, auto* merged) { merged->MergeFrom(part); };

// The runs by their EvidenceRequest.cluster_ranks, which is 0 for all that are read whole.
std::map<size_t, std::vector<std::string>> RunsByWidth(const Plan& plan, const v1::Filter& filter) {
  const size_t asked = filter.ranks().empty() ? SIZE_MAX : filter.ranks_size();
  std::map<size_t, std::vector<std::string>> runs;
  for (const auto& [run, ranks] : plan.shares->runs) {
    const size_t width = std::min(ranks, asked);
    runs[width > kMostWorkersReadWhole ? width : 0].push_back(run);
  }
  return runs;
}

class ClusterBackend final : public Backend {
 public:
  explicit ClusterBackend(Cluster* cluster) : cluster_(cluster), nodes_(*cluster->nodes()) {}

  absl::StatusOr<v1::GetStatusResponse> GetStatus(const v1::GetStatusRequest& /*request*/,
                                                  const Cancellation& cancellation) override {
    return StatusOfNodes(&nodes_, cancellation);
  }

  absl::Status Wait(const v1::WaitRequest& request, const Cancellation& cancellation,
                    ReplyStream<v1::Progress> reply) override {
    return WaitForNodes(&nodes_, request, cancellation, reply);
  }

  absl::StatusOr<v1::ListSourcesResponse> ListSources(const v1::ListSourcesRequest& request,
                                                      const Cancellation& cancellation) override {
    v1::Filter beyond_runs = request.filter();
    beyond_runs.clear_runs();
    if (beyond_runs.ByteSizeLong() == 0) {
      ASSIGN_OR_RETURN(const Plan* plan, PlanFor(request.filter(), cancellation));
      v1::ListSourcesResponse listing;
      for (const v1::Source* source : plan->Sources()) *listing.add_sources() = *source;
      *listing.mutable_gaps() = plan->gaps;
      SortSources(&listing);
      return listing;
    }
    v1::ListSourcesRequest all = request;
    all.clear_changed_since();
    ASSIGN_OR_RETURN(auto response,
                     AskShares<v1::ListSourcesResponse>(TraceMethod("ListSources"), all,
                                                        cancellation, kConcatenate));
    response.clear_version();
    SortSources(&response);
    return response;
  }

  absl::StatusOr<v1::ListTracksResponse> ListTracks(const v1::ListTracksRequest& request,
                                                    const Cancellation& cancellation) override {
    auto response = AskShares<v1::ListTracksResponse>(TraceMethod("ListTracks"), request,
                                                      cancellation, kConcatenate);
    if (response.ok()) SortTracks(&*response);
    return response;
  }

  absl::Status Subscribe(const v1::SubscribeRequest& request, const Cancellation& cancellation,
                         ReplyStream<v1::Change> reply) override {
    return SubscribeToNodes(&nodes_, request, cancellation, reply);
  }

  absl::Status Query(const v1::QueryRequest& request, const Cancellation& cancellation,
                     ReplyStream<v1::EventBatch> reply) override {
    if (request.follow()) return FollowNodes(cluster_, request, cancellation, reply);
    ASSIGN_OR_RETURN(const Plan* plan, PlanFor(request.filter(), cancellation));
    FanOut<v1::EventBatch> calls(&nodes_, TraceMethod("Query"), cancellation);
    StartShares(*plan, request, &calls);
    BatchMerger merger(request, nullptr, reply);
    *merger.gaps() = plan->gaps;
    RETURN_IF_ERROR(merger.MergeInOrder(calls, nodes_.size()));
    return merger.Flush();
  }

  absl::StatusOr<v1::CountResponse> Count(const v1::CountRequest& request,
                                          const Cancellation& cancellation) override {
    const auto add = [](const v1::CountResponse& part, v1::CountResponse* sum) {
      sum->set_count(sum->count() + part.count());
      auto& counts = *sum->mutable_bucket_counts();
      counts.Resize(std::max(counts.size(), part.bucket_counts_size()), 0);
      for (int i = 0; i < part.bucket_counts_size(); ++i) counts[i] += part.bucket_counts(i);
      sum->mutable_gaps()->MergeFrom(part.gaps());
    };
    return AskShares<v1::CountResponse>(TraceMethod("Count"), request, cancellation, add);
  }

  absl::StatusOr<v1::FindHitResponse> FindHit(const v1::FindHitRequest& request,
                                              const Cancellation& cancellation) override {
    const auto keep_nearest = [&](const v1::FindHitResponse& part, v1::FindHitResponse* best) {
      MergeHits(request, part, best);
    };
    return AskShares<v1::FindHitResponse>(TraceMethod("FindHit"), request, cancellation,
                                          keep_nearest);
  }

  absl::StatusOr<v1::GetEventResponse> GetEvent(const v1::GetEventRequest& request,
                                                const Cancellation& cancellation) override {
    ASSIGN_OR_RETURN(
        const size_t node,
        NodeOf(request.has_place() ? request.place().track_key() : request.id(), cancellation));
    FanOut<v1::GetEventResponse> calls(&nodes_, TraceMethod("GetEvent"), cancellation);
    calls.Start(node, request);
    if (const auto response = calls.Next(node)) return std::move(*response);
    Gaps gaps;
    RETURN_IF_ERROR(calls.Outcome(node, &gaps));
    return absl::UnavailableError(
        absl::StrCat(nodes_[node].name(), ": ", gaps.empty() ? "no reply" : gaps[0].message()));
  }

  absl::Status ListFlows(const v1::ListFlowsRequest& request, const Cancellation& cancellation,
                         ReplyStream<v1::FlowBatch> reply) override {
    uint64_t left = request.has_limit() ? request.limit() : std::numeric_limits<uint64_t>::max();
    absl::Status sent;
    const auto forward = [&](v1::FlowBatch& part, v1::FlowBatch* /*merged*/) {
      while (static_cast<uint64_t>(part.flows_size()) > left) part.mutable_flows()->RemoveLast();
      left -= part.flows_size();
      if (sent.ok() && (!part.flows().empty() || !part.gaps().empty())) sent = reply(part);
    };
    ASSIGN_OR_RETURN(
        const v1::FlowBatch gaps,
        AskShares<v1::FlowBatch>(TraceMethod("ListFlows"), request, cancellation, forward));
    return sent.ok() && !gaps.gaps().empty() ? reply(gaps) : sent;
  }

  absl::StatusOr<v1::ViewportResponse> GetViewport(const v1::ViewportRequest& request,
                                                   const Cancellation& cancellation) override {
    // A viewer gives times and lanes that it got earlier, so it is spared the round trip of a plan.
    const v1::Range& given = request.filter().range();
    const auto is_known = [&](const auto& lanes) {
      return cluster_->Find(lanes.track_key()).has_value();
    };
    const bool direct = given.begin().has_unix_ns() && given.end().has_unix_ns() &&
                        !request.lanes().empty() &&
                        std::all_of(request.lanes().begin(), request.lanes().end(), is_known);
    const Plan none;
    const Plan* plan = &none;
    if (!direct) {
      ASSIGN_OR_RETURN(plan, PlanFor(request.filter(), cancellation));
    }
    ASSIGN_OR_RETURN(v1::ViewportResponse merged, EmptyViewport(plan->extent, request));
    *merged.mutable_gaps() = plan->gaps;
    v1::ViewportRequest resolved = request;
    resolved.clear_lanes();
    *resolved.mutable_filter()->mutable_range() =
        AbsoluteRange({merged.begin_ns(), merged.end_ns()});

    FanOut<v1::ViewportResponse> calls(&nodes_, TraceMethod("GetViewport"), cancellation);
    if (request.lanes().empty()) StartShares(*plan, resolved, &calls);
    absl::btree_map<size_t, v1::ViewportRequest> shares;
    for (const v1::ViewportRequest::Lanes& lanes : request.lanes()) {
      const auto entry = cluster_->Find(lanes.track_key());
      if (entry) *shares.try_emplace(entry->node, resolved).first->second.add_lanes() = lanes;
    }
    for (const auto& [node, share] : shares) calls.Start(node, share, kListingPatience);
    return Gather(calls, std::move(merged), MergeViewport);
  }

  absl::StatusOr<v1::Evidence> CollectEvidence(const v1::EvidenceRequest& request,
                                               const Cancellation& cancellation) override {
    ASSIGN_OR_RETURN(const Plan* plan, PlanFor(request.filter(), cancellation));
    const auto widths = RunsByWidth(*plan, request.filter());
    v1::EvidenceRequest share = request;
    const auto owns_any = [](const auto& owned) { return !owned.empty(); };
    if (share.has_tallies() &&
        (widths.size() > 1 || std::ranges::count_if(plan->shares->owned, owns_any) > 1)) {
      share.mutable_tallies()->clear_limit();
    }
    v1::Evidence merged;
    *merged.mutable_gaps() = plan->gaps;
    // Apart, so that a wide job does not cut short the history of a small one.
    for (const auto& [width, runs] : widths) {
      share.set_cluster_ranks(width);
      if (widths.size() > 1)
        share.mutable_filter()->mutable_runs()->Assign(runs.begin(), runs.end());
      FanOut<v1::Evidence> calls(&nodes_, "/tracectl.v1.AnalysisService/CollectEvidence",
                                 cancellation);
      StartShares(*plan, share, &calls);
      ASSIGN_OR_RETURN(merged, Gather(calls, std::move(merged), MoveEvidence));
    }
    return merged;
  }

  absl::StatusOr<std::unique_ptr<Tables>> OpenTables(const v1::Filter& filter,
                                                     const Cancellation& cancellation) override {
    ASSIGN_OR_RETURN(const Plan* plan, PlanFor(filter, cancellation));
    const auto start = [this, plan, filter](v1::TableScan scan, UntypedFanOut* calls) {
      *scan.mutable_filter() = filter;
      StartShares(*plan, std::move(scan), calls);
    };
    return OpenClusterTables(&nodes_, start, plan->gaps, cancellation);
  }

 private:
  absl::StatusOr<const Plan*> PlanFor(const v1::Filter& filter, const Cancellation& cancellation) {
    const std::vector<std::string> runs(filter.runs().begin(), filter.runs().end());
    if (const auto known = plans_.find(runs); known != plans_.end()) return &known->second;
    ASSIGN_OR_RETURN(Plan plan, MakeCheckedPlan(filter, cancellation));
    return &(plans_[runs] = std::move(plan));
  }

  absl::StatusOr<Plan> MakeCheckedPlan(const v1::Filter& filter, const Cancellation& cancellation) {
    ASSIGN_OR_RETURN(Plan plan, cluster_->MakePlan(filter, cancellation));
    if (!plan.gaps.empty()) return plan;  // A missing run may be on a missing node.
    std::vector<absl::string_view> runs;
    for (const auto& [run, ranks] : plan.shares->runs) runs.push_back(run);
    if (RequireRuns(filter, runs).ok()) return plan;
    // The message should name the runs that do exist.
    ASSIGN_OR_RETURN(const Plan all, cluster_->MakePlan({}, cancellation));
    for (const auto& [run, ranks] : all.shares->runs) runs.push_back(run);
    RETURN_IF_ERROR(RequireRuns(filter, runs));
    return plan;
  }

  absl::StatusOr<size_t> NodeOf(const std::string& key, const Cancellation& cancellation) {
    if (const auto entry = cluster_->Find(key)) return entry->node;
    ASSIGN_OR_RETURN(const Plan plan, cluster_->MakePlan({}, cancellation));
    if (const auto entry = cluster_->Find(key)) return entry->node;
    if (plan.gaps.empty()) return 0;  // This daemon says what is wrong with the key.
    const v1::Gap& gap = plan.gaps[0];
    return absl::UnavailableError(absl::StrCat("no node that answered has it, but ", gap.peer(),
                                               " did not: ", gap.message()));
  }

  // Starts each node on its share of `request`.
  template <typename Request>
  void StartShares(const Plan& plan, Request request, UntypedFanOut* calls) {
    const v1::Filter whole = request.filter();
    for (size_t node = 0; node < nodes_.size(); ++node) {
      std::optional<v1::Filter> share = plan.FilterFor(node, whole);
      if (!share) continue;
      *request.mutable_filter() = *std::move(share);
      calls->Start(node, request);
    }
  }

  // Waits for the running nodes, and merges their replies and gaps into `merged`.
  template <typename Reply, typename Merge>
  absl::StatusOr<Reply> Gather(FanOut<Reply>& calls, Reply merged, const Merge& merge) {
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (!calls.running(node)) continue;
      while (const std::unique_ptr<Reply> part = calls.Next(node)) merge(*part, &merged);
      RETURN_IF_ERROR(calls.Outcome(node, merged.mutable_gaps()));
    }
    return merged;
  }

  // Both of the above, after making the plan.
  template <typename Reply, typename Request, typename Merge>
  absl::StatusOr<Reply> AskShares(const std::string& method, const Request& request,
                                  const Cancellation& cancellation, const Merge& merge) {
    ASSIGN_OR_RETURN(const Plan* plan, PlanFor(request.filter(), cancellation));
    FanOut<Reply> calls(&nodes_, method, cancellation);
    StartShares(*plan, request, &calls);
    Reply merged;
    *merged.mutable_gaps() = plan->gaps;
    return Gather(calls, std::move(merged), merge);
  }

  Cluster* const cluster_;
  Nodes& nodes_;
  std::map<std::vector<std::string>, Plan> plans_;  // By the patterns of their runs.
};

}  // namespace

std::unique_ptr<Backend> NewClusterBackend(Cluster* cluster) {
  return std::make_unique<ClusterBackend>(cluster);
}

}  // namespace tracectl
