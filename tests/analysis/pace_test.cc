#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/query/events/scan.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/analysis/ask.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

TEST(PaceTest, LoadsAndCountsByBucketAgreeWithCountingEachNanosecond) {
  constexpr TimeRange kRange{100, 610};
  constexpr int kBuckets = 2;  // Of 255 ns, so that a byte counts nanoseconds.
  const Label labels[] = {
      {"gemm", "kernel"}, {"ncclKernel_AllReduce", "kernel"}, {"forward", "gpu_user_annotation"}};
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    SnapshotBuilder builder;
    SourceBuilder& trace = builder.AddSource("trace.json");
    for (int stream = 0; stream < 3; ++stream) trace.AddTrack({.device = Device::kGpu}, 0);
    std::vector<int> doing(800);  // A bit for each label.
    std::vector<uint64_t> starts(kBuckets);
    for (int i = 0; i < 50; ++i) {
      const size_t label = random() % 3;
      const int64_t start_ns = random() % 700;
      const int64_t dur_ns = 1 + random() % 39;
      trace.Add({.track = static_cast<uint32_t>(random() % 3),
                 .start_ns = start_ns,
                 .dur_ns = dur_ns,
                 .name = labels[label].name,
                 .category = labels[label].category});
      for (int64_t t = start_ns; t < start_ns + dur_ns; ++t) doing[t] |= 1 << label;
      if (start_ns < kRange.end_ns && start_ns + dur_ns > kRange.begin_ns) {
        ++starts[start_ns >= 355];
      }
    }
    const auto covered = [&](int mask) {
      std::string bytes(kBuckets, '\0');
      for (int t = 0; t < 510; ++t) bytes[t / 255] += (doing[100 + t] & mask) != 0;
      return bytes;
    };
    v1::PaceRequest request;
    SetRange(kRange, request.mutable_filter());
    request.set_buckets(kBuckets);
    request.set_gpus(true);
    const v1::PaceResponse pace = Ask(AnswerPace, request, {builder.Build()});
    ASSERT_EQ(pace.gpus_size(), 1) << "seed " << seed;
    EXPECT_EQ(pace.gpus(0).busy(), covered(3)) << "seed " << seed;
    EXPECT_EQ(pace.gpus(0).working(), covered(1)) << "seed " << seed;
    const auto selection = Selection::Make(builder.Build(), request.filter());
    EXPECT_THAT(CountEvents(**selection, kBuckets, {})->bucket_counts(),
                testing::ElementsAreArray(starts))
        << "seed " << seed;
  }
}

TEST(PaceTest, OneWorkerStandsForEachAttemptAndASlowStepOutlastsThinning) {
  SnapshotBuilder builder;
  for (const int64_t begin_ns : {0, 10'000}) {
    for (int rank = 0; rank < 3; ++rank) {
      SourceBuilder& trace = builder.AddSource(absl::StrCat(begin_ns, "-", rank, ".json"));
      const uint32_t thread = trace.AddTrack({}, rank);
      int64_t time_ns = begin_ns;
      for (int step = 0; step < 100; ++step) {
        const int64_t dur_ns = step == 37 ? 50 : 10;
        const std::string name = absl::StrCat("ProfilerStep#", step);
        trace.Add({.track = thread, .start_ns = time_ns, .dur_ns = dur_ns, .name = name});
        time_ns += dur_ns;
      }
    }
  }
  v1::PaceRequest request;
  SetRange({0, 20'000}, request.mutable_filter());
  request.set_buckets(10);
  request.set_steps(true);
  const v1::PaceResponse pace = Ask(AnswerPace, request, Spread(builder.Build(), 2));
  ASSERT_EQ(pace.steps_size(), 2);
  for (const v1::StepTimes& times : pace.steps()) {
    EXPECT_EQ(times.worker().rank(), 0);
    EXPECT_EQ(times.median_ns(), 10);
    EXPECT_THAT(times.numbers(), testing::ElementsAre(37));
    EXPECT_THAT(times.step_ns(), testing::ElementsAre(50));
  }
  EXPECT_EQ(pace.steps(1).starts_ns(0), 10'370);
}

}  // namespace
}  // namespace tracectl
