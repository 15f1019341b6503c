#include "daemon/cluster/cluster_backend.h"

#include <atomic>
#include <memory>

#include "daemon/cluster/cluster.h"
#include "daemon/query/keys.h"
#include "grpcpp/server_builder.h"
#include "gtest/gtest.h"
#include "tests/support/status_matchers.h"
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

}  // namespace
}  // namespace tracectl
