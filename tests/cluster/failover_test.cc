// Two nodes that read one shared log, of which the first dies.

#include <atomic>
#include <chrono>
#include <memory>
#include <numeric>
#include <vector>

#include "absl/time/clock.h"
#include "daemon/cluster/cluster.h"
#include "daemon/cluster/cluster_backend.h"
#include "daemon/query/events/listings.h"
#include "daemon/query/events/range_query.h"
#include "gmock/gmock.h"
#include "grpcpp/server_builder.h"
#include "tests/support/snapshot_builder.h"
#include "tests/support/status_matchers.h"
#include "tracectl/v1/trace_service.grpc.pb.h"

namespace tracectl {
namespace {

// Serves a log whose events start at 0, 1, 2 and so on.
class SharedLogNode final : public v1::TraceService::Service {
 public:
  explicit SharedLogNode(uint64_t source_id)
      : source_id_(source_id),
        server_(grpc::ServerBuilder().RegisterService(this).BuildAndStart()) {}
  ~SharedLogNode() override { server_->Shutdown(std::chrono::system_clock::now()); }

  std::shared_ptr<grpc::Channel> Channel() { return server_->InProcessChannel({}); }

  grpc::Status ListSources(grpc::ServerContext* /*context*/,
                           const v1::ListSourcesRequest* /*request*/,
                           v1::ListSourcesResponse* response) override {
    if (dead) return Unreachable();
    *response = tracectl::ListSources(**Selection::Make(Log(events), {}));
    return grpc::Status::OK;
  }

  grpc::Status Query(grpc::ServerContext* context, const v1::QueryRequest* request,
                     grpc::ServerWriter<v1::EventBatch>* writer) override {
    const auto write = [&](const v1::EventBatch& batch) {
      return writer->Write(batch) ? absl::OkStatus() : absl::CancelledError();
    };
    RangeQuery query(*request);
    for (int sent = -1; !dead && !context->IsCancelled(); absl::SleepFor(absl::Milliseconds(1))) {
      const int before = std::exchange(sent, events.load());
      if (before == sent) continue;
      if (!query.SendNew(Log(sent), {}, write).ok() || !request->follow()) return grpc::Status::OK;
      v1::EventBatch caught_up;
      caught_up.set_caught_up(true);
      if (before < 0) writer->Write(caught_up);
    }
    return Unreachable();
  }

  std::atomic<int> events = 10;
  std::atomic<bool> dead = false;

 private:
  static grpc::Status Unreachable() { return {grpc::StatusCode::UNAVAILABLE, "power cut"}; }

  std::shared_ptr<const Snapshot> Log(int size) const {
    SourceBuilder log;
    log.info = {.id = source_id_, .run = "job", .format = SourceFormat::kLog, .shared_key = "log"};
    const uint32_t track = log.AddTrack({.kind = EventKind::kInstant});
    for (int i = 0; i < size; ++i) log.Add({.track = track, .start_ns = i, .name = "line"});
    return std::make_shared<Snapshot>(Snapshot{.sources = {log.Build()}});
  }

  const uint64_t source_id_;
  const std::unique_ptr<grpc::Server> server_;
};

class FailoverTest : public testing::Test {
 protected:
  FailoverTest() {
    cluster_.nodes()->emplace_back("first", first_.Channel());
    cluster_.nodes()->emplace_back("second", second_.Channel());
  }

  // Calls `after_batch` whenever `starts_` or `lost_` may have grown.
  void Query(const v1::QueryRequest& request, absl::FunctionRef<void()> after_batch) {
    const absl::Time deadline = absl::Now() + absl::Seconds(60);
    const Cancellation too_long([&] { return absl::Now() > deadline; });
    starts_.clear();
    EXPECT_OK(
        NewClusterBackend(&cluster_)->Query(request, too_long, [&](const v1::EventBatch& batch) {
          starts_.insert(starts_.end(), batch.starts_ns().begin(), batch.starts_ns().end());
          for (const v1::Gap& gap : batch.gaps()) lost_.push_back(gap.peer());
          after_batch();
          return absl::OkStatus();
        }));
  }

  void ExpectEachOnce(size_t events) const {
    std::vector<int64_t> all(events);
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(starts_, all);
  }

  SharedLogNode first_{1}, second_{2};
  Cluster cluster_;
  std::vector<int64_t> starts_;
  std::vector<std::string> lost_;
};

TEST_F(FailoverTest, AQueryGetsTheFileFromTheNextNode) {
  Query({}, [] {});
  ExpectEachOnce(10);
  first_.dead = true;
  Query({}, [] {});
  ExpectEachOnce(10);
  EXPECT_THAT(lost_, testing::ElementsAre("first"));
}

// The first node has sent a mark by the time it dies, and the second lags behind it.
TEST_F(FailoverTest, AFollowerMissesAndRepeatsNothing) {
  v1::QueryRequest request;
  request.set_follow(true);
  request.set_limit(6000);
  Query(request, [&] {
    if (starts_.size() == 10) first_.events = 5000;
    if (starts_.size() == 5000) first_.events = 5001;
    if (starts_.size() == 5001) first_.dead = true;
    if (!lost_.empty()) second_.events = 6000;
  });
  ExpectEachOnce(6000);
  EXPECT_THAT(lost_, testing::ElementsAre("first"));
}

}  // namespace
}  // namespace tracectl
