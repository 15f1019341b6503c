#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/analysis/measures/weighted_sample.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "present/wording/idling.h"
#include "tests/analysis/ask.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

using testing::ElementsAreArray;

// One thread that feeds one stream. Times are in microseconds.
class FedGpu {
 public:
  FedGpu& Cpu(int64_t start, int64_t end, absl::string_view name,
              absl::string_view category = "user_annotation") {
    Add(thread_, start, end, name, category);
    return *this;
  }
  FedGpu& Kernel(int64_t launch, int64_t start, int64_t end) {
    trace_.AddFlow(Add(thread_, launch, launch + 1, "cudaLaunchKernel", "cuda_runtime"),
                   Add(stream_, start, end, "gemm", "kernel"));
    return *this;
  }
  FedGpu& UnlinkedKernel(int64_t start, int64_t end) {
    Add(stream_, start, end, "gemm", "kernel");
    return *this;
  }

  v1::BreakdownResponse Breakdown() { return Ask(AnswerBreakdown, {}, {builder_.Build()}); }

  // Each cause and its time, and then its places.
  std::vector<std::string> Causes() {
    std::vector<std::string> lines;
    const v1::BreakdownResponse breakdown = Breakdown();
    for (const v1::IdleCause& cause : breakdown.idle_causes()) {
      lines.push_back(absl::StrCat(WordFor(cause.kind()), " ", cause.idle_ns() / 1000));
      for (const v1::CallSite& site : cause.sites()) {
        absl::StrAppend(&lines.back(), " | ", DescribeSite(site));
      }
    }
    return lines;
  }

 private:
  EventKey Add(uint32_t track, int64_t start, int64_t end, absl::string_view name,
               absl::string_view category) {
    return trace_.Add({.track = track,
                       .start_ns = start * 1000,
                       .dur_ns = (end - start) * 1000,
                       .name = name,
                       .category = category});
  }

  SnapshotBuilder builder_;
  SourceBuilder& trace_ = builder_.AddSource("trace.json");
  uint32_t thread_ = trace_.AddTrack({}, 0);
  uint32_t stream_ = trace_.AddTrack({.device = Device::kGpu}, 0);
};

TEST(IdleCausesTest, TellsLateLaunchesFromQueuedWorkAndFromUnknown) {
  FedGpu gpu;
  gpu.Cpu(0, 200, "forward").Kernel(0, 5, 20).Kernel(10, 22, 30).Kernel(95, 100, 110);
  EXPECT_THAT(gpu.UnlinkedKernel(115, 120).Causes(),
              ElementsAreArray({"launch 70 | forward", "unknown 5", "queued 2"}));
}

TEST(IdleCausesTest, ChargesInputOnlyForThePartOfAGapThatItCovers) {
  FedGpu gpu;
  gpu.Kernel(0, 5, 1000).Cpu(500, 4000, "data_load").Cpu(4000, 4990, "tokenize");
  EXPECT_THAT(gpu.Kernel(4995, 5000, 5100).Causes(),
              ElementsAreArray({"input 3000 | data_load", "host 1000 | tokenize"}));
}

TEST(IdleCausesTest, TakesNoPhaseThatRunsTheModelForInput) {
  for (const char* name : {"train_batch", "DistributedDataParallel.forward"}) {
    FedGpu gpu;
    gpu.Cpu(0, 5000, name);
    for (int i = 0; i < 20; ++i) gpu.Kernel(100 * i, 100 * i + 5, 100 * i + 15);
    EXPECT_THAT(gpu.Causes(), ElementsAreArray({absl::StrCat("launch 1710 | ", name)}));
  }
}

TEST(IdleCausesTest, ChargesASyncWithAsMuchIdlingAsItKeptTheCpuWaiting) {
  FedGpu gpu;
  gpu.Cpu(0, 2000, "train.py(7): step", "python_function").Kernel(0, 5, 400);
  gpu.Cpu(96, 404, "torch/_tensor.py(1): item", "python_function");
  gpu.Cpu(98, 402, "aten::item", "cpu_op").Cpu(99, 401, "aten::_local_scalar_dense", "cpu_op");
  gpu.Cpu(100, 400, "cudaStreamSynchronize", "cuda_runtime");
  gpu.Kernel(595, 600, 610).Kernel(805, 810, 820).Kernel(1015, 1020, 1030);
  EXPECT_THAT(gpu.Causes(), ElementsAreArray({"launch 300 | train.py(7): step",
                                              "sync 300 | aten::item in train.py(7): step"}));
}

TEST(IdleCausesTest, BlamesNoSyncThatLeftTheGpuWithWork) {
  FedGpu gpu;
  gpu.Kernel(0, 5, 900).Cpu(100, 400, "cudaEventSynchronize", "cuda_runtime");
  EXPECT_THAT(gpu.Kernel(995, 1000, 1010).Causes(),
              ElementsAreArray({"launch 100 | code that was not traced"}));
}

TEST(IdleCausesTest, CountsACollectiveOnTheCpuAsWaitingForRanks) {
  FedGpu gpu;
  gpu.Kernel(0, 5, 100).Cpu(50, 9000, "gloo:all_reduce").Kernel(9009, 9010, 9020);
  EXPECT_THAT(gpu.Causes(), ElementsAreArray({"ranks 8900 | gloo:all_reduce",
                                              "host 10 | code that was not traced"}));
}

TEST(IdleCausesTest, AddUpToTheIdleTime) {
  constexpr Label kSlices[] = {{"data_load", "user_annotation"},
                               {"gloo:barrier", "user_annotation"},
                               {"cudaDeviceSynchronize", "cuda_runtime"},
                               {"aten::add", "cpu_op"}};
  for (int seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    FedGpu gpu;
    for (int i = 0; i < 40; ++i) {
      const Label& label = kSlices[random() % std::size(kSlices)];
      const int64_t at = random() % 50'000;
      gpu.Cpu(at, at + random() % 3000, label.name, label.category);
      const int64_t launch = random() % 50'000;
      const int64_t start = launch + random() % 500;
      gpu.Kernel(launch, start, start + random() % 900);
    }
    const v1::BreakdownResponse breakdown = gpu.Breakdown();
    int64_t sum_ns = 0;
    for (const v1::IdleCause& cause : breakdown.idle_causes()) sum_ns += cause.idle_ns();
    EXPECT_EQ(sum_ns, breakdown.all().idle_ns()) << "seed " << seed;
  }
}

TEST(WeightedSampleTest, StaysSmallKeepsTheSumAndEstimatesItsParts) {
  constexpr size_t kSize = 200;
  for (const int items : {2 * int{kSize}, 50'000}) {
    std::mt19937 random(items);
    WeightedSample<int> sample(kSize);
    std::map<int, int64_t> exact;
    for (int i = 0; i < items; ++i) {
      const int64_t weight = 1 + random() % (i % 4 == 0 ? 1000 : 100);
      sample.Add(i % 4, weight);
      exact[i % 4] += weight;
    }
    std::map<int, int64_t> estimated;
    int64_t total = 0;
    for (const auto& [item, weight] : sample.Entries()) {
      estimated[item] += weight;
      total += weight;
    }
    EXPECT_LE(sample.Entries().size(), 2 * kSize + 1);
    EXPECT_EQ(total, sample.total());
    const double tolerance = items == 2 * kSize ? 0 : 0.08 * total;
    for (const auto& [item, weight] : exact) EXPECT_NEAR(estimated[item], weight, tolerance);
  }
}

}  // namespace
}  // namespace tracectl
