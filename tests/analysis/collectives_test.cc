#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "daemon/analysis/measures/collective_math.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/analysis/ask.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

constexpr char kNcclKernel[] = "ncclDevKernel_Generic";

std::string CollectiveArgs(absl::string_view name, int floats, absl::string_view group, int ranks) {
  return absl::StrFormat(R"({"Collective name": "%s", "In msg nelems": %d, "dtype": "Float",)"
                         R"( "Process Group Name": "%s", "Group size": %d})",
                         name, floats, group, ranks);
}

struct RankTrace {
  RankTrace(SnapshotBuilder& builder, int rank)
      : source(builder.AddSource(absl::StrFormat("rank%d.json", rank))),
        thread(source.AddTrack({}, rank)),
        stream(source.AddTrack({.device = Device::kGpu}, rank)) {}

  EventKey Kernel(int64_t start_ns, int64_t end_ns, absl::string_view name,
                  absl::string_view args = "") {
    return source.Add({.track = stream,
                       .start_ns = start_ns,
                       .dur_ns = end_ns - start_ns,
                       .name = name,
                       .category = "kernel",
                       .args = args});
  }

  SourceBuilder& source;
  uint32_t thread;
  uint32_t stream;
};

TEST(CollectiveMathTest, KnowsEachLibrarysSpellingAndTheFactorsOfNcclTests) {
  const struct {
    const char* text;
    const char* name;
    double bus_bytes;  // For an input of 800 bytes on 8 ranks.
  } cases[] = {{"allreduce", "all_reduce", 1400},
               {"hcom_allReduce__503_0_1", "all_reduce", 1400},
               {"_allgather_base", "all_gather", 5600},
               {"ncclDevKernel_AllGather_RING_LL(ncclSendArgs)", "all_gather", 5600},
               {"reduce_scatter_tensor_coalesced", "reduce_scatter", 700},
               {"all_to_allv", "all_to_all", 700},
               {"MPI_Bcast", "broadcast", 800},
               {"gloo:send", "send", 800},
               {"allreduce_barrier", "barrier", 0}};
  for (const auto& [text, name, bus_bytes] : cases) {
    const CollectiveOperation* operation = FindOperation(text);
    ASSERT_NE(operation, nullptr) << text;
    EXPECT_EQ(operation->name, name);
    EXPECT_EQ(operation->BusBytes(800, 8).value_or(0), bus_bytes) << text;
  }
  EXPECT_EQ(FindOperation("deep_ep::dispatch<Reduce>"), nullptr);
  EXPECT_EQ(FindOperation("allreduce")->BusBytes(800, 0), std::nullopt);
  EXPECT_EQ(ElementBytes("c10::BFloat16"), 2);
  EXPECT_EQ(ElementBytes("Float8_e4m3fn"), 1);
  EXPECT_EQ(ElementBytes("long int"), 8);
  EXPECT_EQ(ElementBytes("TensorList"), std::nullopt);
}

TEST(CollectivesTest, TellsWaitingFromTransferOnAnyClocksAndNodes) {
  SnapshotBuilder builder;
  for (int rank = 0; rank < 4; ++rank) {
    RankTrace trace(builder, rank);
    const int64_t skew_ns = 70 * rank;
    trace.Kernel(skew_ns, skew_ns + 300, "gemm");
    trace.Kernel(skew_ns + (rank == 2 ? 900 : 100), skew_ns + 1000, kNcclKernel,
                 CollectiveArgs("allreduce", 250, "0", 4));
    // The pairs differ in speed, and neither waits.
    trace.Kernel(skew_ns + 1000, skew_ns + (rank < 2 ? 1010 : 1050), kNcclKernel,
                 CollectiveArgs("_allgather_base", 5, rank < 2 ? "1" : "2", 2));
  }
  for (const size_t nodes : {1, 3}) {
    const auto answer = Ask(AnswerCollectives, {}, Spread(builder.Build(), nodes));
    ASSERT_EQ(answer.rows_size(), 3);
    const v1::CollectiveRow& row = answer.rows(0);
    EXPECT_EQ(std::tuple(row.op(), row.bytes(), row.count(), row.total_ns(), row.wait_ns()),
              std::tuple("all_reduce", 1000, 4, 2800, 2400));
    EXPECT_EQ(row.awaited().name(), "rank 2");
    EXPECT_DOUBLE_EQ(row.bus_bytes_per_s(), 1500 / 100e-9);
    EXPECT_EQ(answer.all().wait_ns(), 2400);

    // Compute hid 200 ns of each wait.
    const auto breakdown = Ask(AnswerBreakdown, {}, Spread(builder.Build(), nodes));
    EXPECT_EQ(breakdown.idle_causes(0).in_collectives_ns(), 1800);
    EXPECT_THAT(breakdown.finding(), testing::HasSubstr("mostly for rank 2"));
  }
}

TEST(CollectivesTest, MatchesNothingWhereOneTraceLacksACall) {
  SnapshotBuilder builder;
  const std::string args = CollectiveArgs("allreduce", 1, "0", 2);
  RankTrace first(builder, 0);
  first.Kernel(0, 900, kNcclKernel, args);
  first.Kernel(1000, 1010, kNcclKernel, args);
  RankTrace(builder, 1).Kernel(1000, 1010, kNcclKernel, args);
  const v1::CollectiveRow all = Ask(AnswerCollectives, {}, {builder.Build()}).all();
  EXPECT_EQ(std::tuple(all.count(), all.has_wait_ns(), all.has_awaited()),
            std::tuple(3, false, false));
}

TEST(CollectivesTest, ReadsAnOlderTracesCallWhereItWasEnqueued) {
  SnapshotBuilder builder;
  RankTrace trace(builder, 0);
  trace.source.Add({.track = trace.thread,
                    .dur_ns = 50,
                    .name = "nccl:all_to_all",
                    .category = "user_annotation",
                    .args = R"({"Input Dims": [[2, 8]], "Input type": ["c10::Half"]})"});
  for (const int64_t start_ns : {10, 60}) {
    const EventKey launch = trace.source.Add(
        {.track = trace.thread, .start_ns = start_ns, .dur_ns = 5, .name = "cudaLaunchKernel"});
    trace.source.AddFlow(launch, trace.Kernel(10 * start_ns, 11 * start_ns, "ncclKernel_SendRecv"));
  }
  const auto answer = Ask(AnswerCollectives, {}, {builder.Build()});
  ASSERT_EQ(answer.rows_size(), 2);
  EXPECT_EQ(std::pair(answer.rows(0).op(), answer.rows(0).has_bytes()),
            std::pair(std::string("send_recv"), false));
  EXPECT_EQ(std::pair(answer.rows(1).op(), answer.rows(1).bytes()),
            std::pair(std::string("all_to_all"), int64_t{32}));
}

TEST(CollectivesTest, ExposedTimeAgreesWithCountingEachNanosecond) {
  constexpr int kLength = 500;
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    SnapshotBuilder builder;
    RankTrace trace(builder, 0);
    std::vector<int> doing(kLength);  // 1 for communication, 2 for compute.
    for (int i = 0; i < 30; ++i) {
      const int kind = 1 + random() % 2;
      const int start_ns = random() % (kLength - 40);
      const int end_ns = start_ns + random() % 40;
      trace.Kernel(start_ns, end_ns, kind == 1 ? kNcclKernel : "gemm");
      for (int t = start_ns; t < end_ns; ++t) doing[t] |= kind;
    }
    EXPECT_EQ(Ask(AnswerCollectives, {}, {builder.Build()}).all().exposed_ns(),
              std::ranges::count(doing, 1))
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace tracectl
