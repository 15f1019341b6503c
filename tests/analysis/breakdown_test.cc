#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/analysis/ask.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

enum ModelKind { kModelCompute, kModelComm, kModelMemory, kModelNoWork };

constexpr std::pair<Label, ModelKind> kGpuLabels[] = {
    {{"gemm", "kernel"}, kModelCompute},
    {{"gemm", "Kernel"}, kModelCompute},
    {{"ncclKernel_AllReduce_RING_LL_Sum_float", "kernel"}, kModelComm},
    {{"ncclDevKernel_Generic", "kernel"}, kModelComm},
    {{"void rcclGenericKernel<1>", "kernel"}, kModelComm},
    {{"Memcpy HtoD", "gpu_memcpy"}, kModelMemory},
    {{"Memset", "gpu_memset"}, kModelMemory},
    {{"nccl:all_reduce", "gpu_user_annotation"}, kModelNoWork},
    {{"Stream Sync", "cuda_sync"}, kModelNoWork}};

TEST(BreakdownTest, AgreesWithCountingEachNanosecond) {
  constexpr int kLength = 600;
  for (int seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const TimeRange range = seed % 2 == 0 ? TimeRange{0, kLength} : TimeRange{100, 400};
    SnapshotBuilder builder;
    SourceBuilder& trace = builder.AddSource("trace.json");
    for (int stream = 0; stream < 3; ++stream) trace.AddTrack({.device = Device::kGpu}, 0);
    std::vector<std::array<bool, 4>> doing(kLength);
    for (int i = 0; i < 40; ++i) {
      const auto& [label, kind] = kGpuLabels[random() % std::size(kGpuLabels)];
      const int64_t start_ns = random() % (kLength - 40);
      const int64_t dur_ns = 1 + random() % 39;
      trace.Add({.track = static_cast<uint32_t>(random() % 3),
                 .start_ns = start_ns,
                 .dur_ns = dur_ns,
                 .name = label.name,
                 .category = label.category});
      for (int64_t t = start_ns; t < start_ns + dur_ns; ++t) doing[t][kind] = range.Contains(t);
    }
    const auto busy = [](const auto& at) {
      return at[kModelCompute] || at[kModelComm] || at[kModelMemory];
    };
    const int64_t span_ns =
        std::find_if(doing.rbegin(), doing.rend(), busy).base() - std::ranges::find_if(doing, busy);
    const auto count = [&](ModelKind a, ModelKind b) {
      return std::ranges::count_if(doing, [&](const auto& at) { return at[a] && at[b]; });
    };

    v1::BreakdownRequest request;
    SetRange(range, request.mutable_filter());
    const v1::GpuTime time = Ask(AnswerBreakdown, request, {builder.Build()}).all();
    EXPECT_EQ((std::array{time.span_ns(), time.idle_ns(), time.compute_ns(), time.comm_ns(),
                          time.overlap_ns(), time.memory_ns()}),
              (std::array{span_ns, span_ns - std::ranges::count_if(doing, busy),
                          count(kModelCompute, kModelCompute), count(kModelComm, kModelComm),
                          count(kModelCompute, kModelComm), count(kModelMemory, kModelMemory)}))
        << "seed " << seed;
  }
}

TEST(BreakdownTest, GivesWorkToTheStepThatLaunchedItAndExplainsGaps) {
  SnapshotBuilder builder;
  SourceBuilder& trace = builder.AddSource("trace.json");
  const uint32_t other = trace.AddTrack({});
  const uint32_t cpu = trace.AddTrack({});
  const uint32_t gpu = trace.AddTrack({.device = Device::kGpu});
  const auto slice = [&](uint32_t track, const char* name, int64_t start_ns, int64_t end_ns) {
    return trace.Add({.track = track,
                      .start_ns = start_ns,
                      .dur_ns = end_ns - start_ns,
                      .name = name,
                      .category = track == gpu ? "kernel" : "cpu_op"});
  };
  slice(other, "poll", 150, 290);
  slice(cpu, "ProfilerStep#7", 0, 100);
  trace.AddFlow(slice(cpu, "launch", 10, 12), slice(gpu, "first", 20, 60));
  trace.AddFlow(slice(cpu, "launch", 20, 22), slice(gpu, "late", 70, 130));
  slice(cpu, "ProfilerStep#8", 100, 400);
  slice(cpu, "data_load", 100, 280);
  slice(cpu, "brief", 200, 220);
  trace.AddFlow(slice(cpu, "launch", 290, 292), slice(gpu, "starved", 300, 350));

  v1::BreakdownRequest request;
  request.set_by_step(true);
  request.set_idle_gaps(5);
  const v1::BreakdownResponse breakdown = Ask(AnswerBreakdown, request, {builder.Build()});
  ASSERT_EQ(breakdown.rows_size(), 2);
  EXPECT_EQ(breakdown.rows(0).step(), 7);
  EXPECT_EQ(breakdown.rows(0).time().compute_ns(), 100);
  EXPECT_EQ(breakdown.rows(1).time().compute_ns(), 50);
  ASSERT_EQ(breakdown.idle_gaps_size(), 2);
  const v1::IdleGap& longest = breakdown.idle_gaps(0);
  EXPECT_EQ(longest.spot().dur_ns(), 170);
  EXPECT_THAT(longest.cpu_stack(), testing::ElementsAre("ProfilerStep#8", "data_load"));
  EXPECT_EQ(longest.next(), "starved");
  EXPECT_FALSE(longest.already_launched());
  EXPECT_TRUE(breakdown.idle_gaps(1).already_launched());
}

TEST(BreakdownTest, TakesJaxAnnotationsForSteps) {
  SnapshotBuilder builder;
  SourceBuilder& trace = builder.AddSource("trace.json");
  const uint32_t cpu = trace.AddTrack({});
  const uint32_t gpu = trace.AddTrack({.device = Device::kGpu, .name = "Stream #14(Compute)"});
  trace.Add({.track = cpu,
             .dur_ns = 100,
             .name = "train",
             .args = R"({"step_num":"7"})",
             .role = Role::kStep});
  for (const int64_t start_ns : {10, 40, 110}) {
    trace.Add({.track = cpu, .start_ns = start_ns, .dur_ns = 5, .name = "PjitFunction(update)"});
    trace.Add({.track = gpu, .start_ns = start_ns + 5, .dur_ns = 20, .name = "fusion"});
  }
  trace.Add({.track = cpu,
             .start_ns = 100,
             .dur_ns = 100,
             .name = "train",
             .args = R"({"step_num":"8"})",
             .role = Role::kStep});

  v1::BreakdownRequest request;
  request.set_by_step(true);
  const v1::BreakdownResponse breakdown = Ask(AnswerBreakdown, request, {builder.Build()});
  ASSERT_EQ(breakdown.rows_size(), 2);
  EXPECT_EQ(breakdown.rows(0).step(), 7);
  EXPECT_EQ(breakdown.rows(0).time().compute_ns(), 40);
  EXPECT_EQ(breakdown.rows(1).step(), 8);
  EXPECT_EQ(breakdown.rows(1).time().compute_ns(), 20);
  EXPECT_THAT(breakdown.finding(), testing::HasSubstr("between steps is left out"));
}

}  // namespace
}  // namespace tracectl
