#include "daemon/backend/local_backend.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/time/clock.h"
#include "daemon/analysis/evidence.h"
#include "daemon/query/events/change_tracker.h"
#include "daemon/query/events/event_details.h"
#include "daemon/query/events/find_hit.h"
#include "daemon/query/events/flows.h"
#include "daemon/query/events/listings.h"
#include "daemon/query/events/range_query.h"
#include "daemon/query/events/scan.h"
#include "daemon/query/filter/wildcards.h"
#include "daemon/query/viewport/viewport.h"
#include "daemon/sql/store_tables.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"
#include "util/version.h"

namespace tracectl {
namespace {

using SnapshotPtr = std::shared_ptr<const Snapshot>;

class LocalBackend final : public Backend {
 public:
  LocalBackend(const Store* store, Ingester* ingester, Observer* observer, std::string host,
               Asker asker)
      : store_(store),
        ingester_(ingester),
        observer_(observer),
        host_(std::move(host)),
        asker_(asker),
        started_ns_(absl::GetCurrentTimeNanos()) {}

  absl::StatusOr<v1::GetStatusResponse> GetStatus(const v1::GetStatusRequest& /*request*/,
                                                  const Cancellation& /*cancellation*/) override {
    v1::GetStatusResponse response;
    v1::NodeStatus& node = *response.add_nodes();
    node.set_host(host_);
    node.set_version(kVersion);
    node.set_started_ns(started_ns_);
    node.set_state_dir(ToValidUtf8(store_->options().state_dir));
    for (const WatchStatus& watch : ingester_->watches()) {
      v1::WatchInfo& info = *node.add_watches();
      info.set_path(ToValidUtf8(watch.path));
      info.set_run(ToValidUtf8(watch.run));
      info.set_problem(ToValidUtf8(watch.problem));
    }
    const SnapshotPtr snapshot = store_->snapshot();
    for (const auto& source : snapshot->sources) {
      if (source->info.state != SourceState::kSkipped) node.set_sources(node.sources() + 1);
      for (const Segment* segment : source->VisibleSegments()) {
        node.set_events(node.events() + segment->events());
      }
    }
    const StoreUsage usage = store_->usage();
    node.set_lag_bytes(ingester_->lag_bytes());
    node.set_stored_bytes(usage.stored_bytes);
    node.set_dropped_events(usage.dropped_events);
    node.set_retention_bytes(store_->options().retention_bytes);
    node.set_retention_ns(absl::ToInt64Nanoseconds(store_->options().retention_time));
    for (const auto& problems : {usage.problems, ingester_->problems(), observer_->problems()}) {
      for (const std::string& problem : problems) node.add_problems(ToValidUtf8(problem));
    }
    node.set_now_ns(absl::GetCurrentTimeNanos());
    return response;
  }

  absl::Status Wait(const v1::WaitRequest& request, const Cancellation& cancellation,
                    ReplyStream<v1::Progress> reply) override {
    if (request.has_stacks()) return WaitForStacks(request.stacks(), cancellation, reply);
    absl::flat_hash_set<uint64_t> behind;  // The sources that are, or have been.
    return ingester_->Wait(cancellation, [&] {
      v1::Progress progress;
      for (const SnapshotPtr snapshot = store_->snapshot();
           const auto& source : snapshot->sources) {
        const SourceInfo& info = source->info;
        const bool loading = info.state == SourceState::kLoading;
        if (loading) behind.insert(info.id);
        if (!behind.contains(info.id)) continue;
        progress.set_bytes_total(progress.bytes_total() + info.bytes_total);
        progress.set_bytes_read(progress.bytes_read() +
                                (loading ? info.bytes_read : info.bytes_total));
        if (loading && (progress.path().empty() || info.bytes_read > 0))
          progress.set_path(info.path);
      }
      reply(progress).IgnoreError();  // A reader that is gone also cancels the wait.
    });
  }

  absl::StatusOr<v1::ListSourcesResponse> ListSources(
      const v1::ListSourcesRequest& request, const Cancellation& /*cancellation*/) override {
    ASSIGN_OR_RETURN(SnapshotPtr snapshot, SnapshotFor(request.filter()));
    ASSIGN_OR_RETURN(const auto selection, Selection::Make(snapshot, request.filter()));
    const v1::ListingVersion& since = request.changed_since();
    v1::ListSourcesResponse response = tracectl::ListSources(
        *selection, since.epoch() == epoch_ ? std::optional(since.changes()) : std::nullopt);
    response.mutable_version()->set_epoch(epoch_);
    response.mutable_version()->set_changes(snapshot->version);
    return response;
  }

  absl::StatusOr<v1::ListTracksResponse> ListTracks(const v1::ListTracksRequest& request,
                                                    const Cancellation& cancellation) override {
    ASSIGN_OR_RETURN(SnapshotPtr snapshot, SnapshotFor(request.filter()));
    ASSIGN_OR_RETURN(const auto selection, Selection::Make(std::move(snapshot), request.filter()));
    return tracectl::ListTracks(*selection, cancellation);
  }

  absl::Status Subscribe(const v1::SubscribeRequest& request, const Cancellation& cancellation,
                         ReplyStream<v1::Change> reply) override {
    ChangeTracker tracker(request.filter());
    for (uint64_t version = 0;;) {
      ASSIGN_OR_RETURN(SnapshotPtr snapshot, store_->AwaitChanges(version, cancellation));
      version = snapshot->version;
      std::optional<v1::Change> change = tracker.Next(*snapshot);
      snapshot.reset();  // A client that never reads must not keep dropped segments on the disk.
      if (change) {
        change->set_now_ns(absl::GetCurrentTimeNanos());
        RETURN_IF_ERROR(reply(*change));
      }
    }
  }

  absl::Status Query(const v1::QueryRequest& request, const Cancellation& cancellation,
                     ReplyStream<v1::EventBatch> reply) override {
    RangeQuery query(request);
    if (!request.follow()) {
      ASSIGN_OR_RETURN(SnapshotPtr snapshot, SnapshotFor(request.filter()));
      return query.SendNew(std::move(snapshot), cancellation, reply);
    }
    for (uint64_t version = 0;;) {
      ASSIGN_OR_RETURN(SnapshotPtr snapshot, store_->AwaitChanges(version, cancellation));
      const bool first = std::exchange(version, snapshot->version) == 0;
      RETURN_IF_ERROR(query.SendNew(std::move(snapshot), cancellation, reply));
      if (query.reached_limit()) return absl::OkStatus();
      if (first) {
        v1::EventBatch caught_up;
        caught_up.set_caught_up(true);
        RETURN_IF_ERROR(reply(caught_up));
      }
    }
  }

  absl::StatusOr<v1::CountResponse> Count(const v1::CountRequest& request,
                                          const Cancellation& cancellation) override {
    ASSIGN_OR_RETURN(SnapshotPtr snapshot, SnapshotFor(request.filter()));
    ASSIGN_OR_RETURN(const auto selection,
                     Selection::Make(std::move(snapshot), request.filter(),
                                     request.has_search() ? &request.search() : nullptr));
    ASSIGN_OR_RETURN(v1::CountResponse response,
                     CountEvents(*selection, request.buckets(), cancellation));
    selection->ReportGaps(response.mutable_gaps());
    return response;
  }

  absl::StatusOr<v1::FindHitResponse> FindHit(const v1::FindHitRequest& request,
                                              const Cancellation& cancellation) override {
    ASSIGN_OR_RETURN(SnapshotPtr snapshot, SnapshotFor(request.filter()));
    return tracectl::FindHit(std::move(snapshot), request, cancellation);
  }

  absl::StatusOr<v1::GetEventResponse> GetEvent(const v1::GetEventRequest& request,
                                                const Cancellation& cancellation) override {
    return tracectl::GetEvent(store_->snapshot(), request, cancellation);
  }

  absl::Status ListFlows(const v1::ListFlowsRequest& request, const Cancellation& cancellation,
                         ReplyStream<v1::FlowBatch> reply) override {
    ASSIGN_OR_RETURN(SnapshotPtr snapshot, SnapshotFor(request.filter()));
    ASSIGN_OR_RETURN(const auto selection, Selection::Make(std::move(snapshot), request.filter()));
    return tracectl::ListFlows(*selection, request, cancellation, reply);
  }

  absl::StatusOr<v1::ViewportResponse> GetViewport(const v1::ViewportRequest& request,
                                                   const Cancellation& cancellation) override {
    ASSIGN_OR_RETURN(SnapshotPtr snapshot, SnapshotFor(request.filter()));
    return tracectl::GetViewport(std::move(snapshot), request, cancellation);
  }

  absl::StatusOr<v1::Evidence> CollectEvidence(const v1::EvidenceRequest& request,
                                               const Cancellation& cancellation) override {
    ASSIGN_OR_RETURN(const SnapshotPtr snapshot, SnapshotFor(request.filter()));
    return tracectl::CollectEvidence(*snapshot, request, cancellation);
  }

  absl::StatusOr<std::unique_ptr<Tables>> OpenTables(const v1::Filter& filter,
                                                     const Cancellation& cancellation) override {
    ASSIGN_OR_RETURN(SnapshotPtr snapshot, SnapshotFor(filter));
    return OpenStoreTables(std::move(snapshot), filter, cancellation);
  }

 private:
  absl::Status WaitForStacks(const v1::WaitRequest::Stacks& request,
                             const Cancellation& cancellation, ReplyStream<v1::Progress> reply) {
    StackQuestion question = {
        .is_about =
            [request](const std::string& run) { return PassesWildcards(request.runs(), run); },
        .span = std::min(absl::Nanoseconds(request.span_ns()), absl::Minutes(1))};
    v1::Progress progress;
    const auto report = [&](const StackCoverage& so_far) {
      progress.set_processes(so_far.processes);
      reply(progress).IgnoreError();
    };
    ASSIGN_OR_RETURN(const StackCoverage coverage,
                     observer_->TakeStacks(std::move(question), cancellation, report));
    progress.set_processes(coverage.processes);
    progress.mutable_obstacles()->Add(coverage.obstacles.begin(), coverage.obstacles.end());
    return reply(progress);
  }

  // The current snapshot, if it has the filter's runs.
  absl::StatusOr<SnapshotPtr> SnapshotFor(const v1::Filter& filter) const {
    SnapshotPtr snapshot = store_->snapshot();
    if (asker_ == Asker::kUser && !filter.runs().empty()) {
      std::vector<absl::string_view> runs;
      runs.reserve(snapshot->sources.size());
      for (const auto& source : snapshot->sources) runs.push_back(source->info.run);
      RETURN_IF_ERROR(RequireRuns(filter, runs));
    }
    return snapshot;
  }

  const Store* const store_;
  Ingester* const ingester_;
  Observer* const observer_;
  const std::string host_;
  const Asker asker_;
  const int64_t started_ns_;
  const uint64_t epoch_ = absl::HashOf(started_ns_, std::random_device()());
};

}  // namespace

std::unique_ptr<Backend> NewLocalBackend(const Store* store, Ingester* ingester, Observer* observer,
                                         std::string host, Asker asker) {
  return std::make_unique<LocalBackend>(store, ingester, observer, std::move(host), asker);
}

}  // namespace tracectl
