#include "daemon/cluster/cluster_backend.h"

#include <atomic>
#include <map>
#include <memory>
#include <random>

#include "daemon/cluster/cluster.h"
#include "daemon/query/keys.h"
#include "grpcpp/server_builder.h"
#include "gtest/gtest.h"
#include "tests/support/status_matchers.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"
#include "tracectl/v1/trace_service.grpc.pb.h"

namespace tracectl {
namespace {

// A node with one source and no events, which counts what it is asked.
class CountingNode final : public v1::TraceService::Service {
 public:
  grpc::Status ListSources(grpc::ServerContext* /*context*/,
                           const v1::ListSourcesRequest* /*request*/,
                           v1::ListSourcesResponse* response) override {
    ++listings;
    response->add_sources()->set_key(SourceKey(1));
    return grpc::Status::OK;
  }
  grpc::Status ListTracks(grpc::ServerContext* /*context*/,
                          const v1::ListTracksRequest* /*request*/,
                          v1::ListTracksResponse* /*response*/) override {
    return Answer();
  }
  grpc::Status ListFlows(grpc::ServerContext* /*context*/, const v1::ListFlowsRequest* /*request*/,
                         grpc::ServerWriter<v1::FlowBatch>* /*writer*/) override {
    return Answer();
  }
  grpc::Status Query(grpc::ServerContext* /*context*/, const v1::QueryRequest* /*request*/,
                     grpc::ServerWriter<v1::EventBatch>* /*writer*/) override {
    return Answer();
  }

  std::atomic<int> listings = 0;
  std::atomic<int> other_calls = 0;

 private:
  grpc::Status Answer() {
    ++other_calls;
    return grpc::Status::OK;
  }
};

TEST(ClusterBackendTest, AnExportListsTheSourcesOnce) {
  CountingNode node;
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder().RegisterService(&node).BuildAndStart();
  Cluster cluster;
  ASSERT_OK(cluster.Connect(server->InProcessChannel({}), {}, {}));
  for (int exports = 1; exports <= 2; ++exports) {
    ASSERT_OK(NewClusterBackend(&cluster)->Export(
        {}, {}, [](const v1::ExportChunk&) { return absl::OkStatus(); }));
    EXPECT_EQ(node.listings, exports);
    EXPECT_EQ(node.other_calls, 3 * exports);
  }
}

// Lists its sources as a daemon does, and counts those that it has sent.
class ChangingNode final : public v1::TraceService::Service {
 public:
  grpc::Status ListSources(grpc::ServerContext* /*context*/, const v1::ListSourcesRequest* request,
                           v1::ListSourcesResponse* response) override {
    const bool knows = request->changed_since().epoch() == epoch;
    for (const auto& [id, changed_at] : sources) {
      if (knows && changed_at <= request->changed_since().changes()) {
        response->set_unchanged(response->unchanged() + 1);
        continue;
      }
      v1::Source& source = *response->add_sources();
      source.set_key(SourceKey(id));
      source.set_bytes_read(changed_at);
      ++sent;
    }
    response->mutable_version()->set_epoch(epoch);
    response->mutable_version()->set_changes(changes);
    return grpc::Status::OK;
  }

  uint64_t epoch = 1;
  uint64_t changes = 0;
  std::map<uint64_t, uint64_t> sources;  // When each last changed, by id.
  size_t sent = 0;
};

TEST(ClusterBackendTest, ANodeSendsOnlyWhatChangedAndTheListingStaysWhole) {
  ChangingNode node;
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder().RegisterService(&node).BuildAndStart();
  Cluster cluster;
  ASSERT_OK(cluster.Connect(server->InProcessChannel({}), {}, {}));
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const bool loses = random() % 8 == 0 && node.sources.erase(1 + random() % 30) > 0;
    const bool restarts = random() % 20 == 0;
    node.epoch += restarts ? 1 : 0;
    const size_t changed = random() % 3;
    for (size_t i = 0; i < changed; ++i) node.sources[1 + random() % 30] = ++node.changes;
    node.sent = 0;
    ASSERT_OK_AND_ASSIGN(const auto listing, NewClusterBackend(&cluster)->ListSources({}, {}));
    std::map<uint64_t, uint64_t> listed;
    for (const v1::Source& source : listing.sources()) {
      listed[SourceOfKey(source.key()).value_or(0)] = source.bytes_read();
    }
    ASSERT_EQ(listed, node.sources) << "round " << round;
    if (!loses && !restarts) EXPECT_LE(node.sent, changed);
  }
}

// Has a log of 8 ranks and one of 4,096, and notes how wide it is told each run is.
class NodeOfTwoJobs final : public v1::TraceService::Service, public v1::AnalysisService::Service {
 public:
  grpc::Status ListSources(grpc::ServerContext* /*context*/,
                           const v1::ListSourcesRequest* /*request*/,
                           v1::ListSourcesResponse* response) override {
    for (const auto& [run, ranks] : {std::pair("small", 8), {"wide", 4096}}) {
      v1::Source& log = *response->add_sources();
      log.set_key(SourceKey(ranks));
      log.set_run(run);
      log.set_format(v1::Source::FORMAT_LOG);
      log.set_slices(1);
      for (int rank = 0; rank < ranks; ++rank) log.add_ranks(rank);
    }
    return grpc::Status::OK;
  }
  grpc::Status CollectEvidence(grpc::ServerContext* /*context*/, const v1::EvidenceRequest* request,
                               v1::Evidence* /*response*/) override {
    for (const std::string& run : request->filter().runs()) widths[run] = request->cluster_ranks();
    return grpc::Status::OK;
  }

  std::map<std::string, uint32_t> widths;
};

TEST(ClusterBackendTest, AWideJobDoesNotCutShortTheHistoryOfASmallOne) {
  NodeOfTwoJobs node;
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .RegisterService(static_cast<v1::TraceService::Service*>(&node))
          .RegisterService(static_cast<v1::AnalysisService::Service*>(&node))
          .BuildAndStart();
  Cluster cluster;
  ASSERT_OK(cluster.Connect(server->InProcessChannel({}), {}, {}));
  ASSERT_OK(NewClusterBackend(&cluster)->Stragglers({}, {}).status());
  EXPECT_EQ(node.widths, (std::map<std::string, uint32_t>{{"small", 0}, {"wide", 4096}}));
}

}  // namespace
}  // namespace tracectl
