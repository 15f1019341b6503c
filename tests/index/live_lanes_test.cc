#include "daemon/index/live_lanes.h"

#include <algorithm>
#include <random>
#include <vector>

#include "daemon/model/track.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(LiveLanesTest, TakesTheFirstFreeLane) {
  LiveLanes lanes;
  EXPECT_EQ(lanes.Assign({10, kMaxTime}), 0);
  EXPECT_EQ(lanes.Assign({20, 30}), 1);
  EXPECT_EQ(lanes.Assign({0, 10}), 0) << "before the open slice";
  lanes.Close(0, 40);
  EXPECT_EQ(lanes.Assign({35, 45}), 1);
  EXPECT_EQ(lanes.Assign({40, 50}), 0);
  EXPECT_EQ(lanes.Assign({30, 35}), 1) << "in a gap";
}

TEST(LiveLanesTest, SharesTheLastLane) {
  LiveLanes lanes;
  for (uint32_t i = 0; i < kMaxLanes + 5; ++i) {
    ASSERT_EQ(lanes.Assign({i, kMaxTime}), std::min(i, kMaxLanes - 1));
  }
}

TEST(LiveLanesTest, AddsALaneOnlyWhenAllAreBusy) {
  constexpr int kMostAtOnce = 200;
  std::mt19937 random(1);
  LiveLanes lanes;
  for (int64_t start = 0; start < 50'000; ++start) {
    lanes.Assign({start, start + 1 + static_cast<int64_t>(random() % kMostAtOnce)});
  }
  EXPECT_LE(lanes.lanes().size(), kMostAtOnce);
}

TEST(LiveLanesTest, NeverOverlapsInAnyOrder) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    LiveLanes lanes;
    std::vector<std::vector<TimeRange>> model(kMaxLanes);
    for (int i = 0; i < 200; ++i) {
      const int64_t start = i * 5 + random() % (1 + seed * 10);
      const TimeRange span{start, random() % 8 == 0 ? kMaxTime : start + 1 + (i * 7) % 30};
      LiveLanes restored(lanes.lanes());
      const uint32_t lane = lanes.Assign(span);
      ASSERT_EQ(restored.Assign(span), lane) << seed;
      for (const TimeRange& other : model[lane]) {
        ASSERT_TRUE(other.end_ns <= span.begin_ns || span.end_ns <= other.begin_ns) << seed;
      }
      model[lane].push_back(span);
      const uint32_t closing = random() % 8;
      for (TimeRange& open : model[closing]) {
        if (open.end_ns == kMaxTime) lanes.Close(closing, open.end_ns = open.begin_ns + 20);
      }
    }
  }
}

}  // namespace
}  // namespace tracectl
