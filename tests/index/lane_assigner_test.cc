#include "daemon/index/lane_assigner.h"

#include <random>

#include "daemon/model/track.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(LaneAssignerTest, TakesTheFirstFreeLaneAsAScanDoes) {
  for (int seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    LaneAssigner assigner;
    std::vector<int64_t> free_at;
    for (int64_t start_ns = 0; start_ns < 1000; start_ns += random() % 4) {
      const int64_t end_ns = start_ns + random() % (1 + 10 * seed);
      size_t lane = 0;
      while (lane < free_at.size() && free_at[lane] > start_ns) ++lane;
      if (lane == free_at.size()) free_at.emplace_back();
      free_at[lane] = end_ns;
      ASSERT_EQ(assigner.Assign(start_ns, end_ns), lane) << "seed " << seed;
    }
  }
}

TEST(LaneAssignerTest, TheLastLaneTakesWhatFitsNoOther) {
  LaneAssigner assigner;
  for (uint32_t i = 0; i < kMaxLanes + 10; ++i) {
    ASSERT_EQ(assigner.Assign(i, 1'000'000 + i), std::min(i, kMaxLanes - 1));
  }
  EXPECT_EQ(assigner.Assign(1'000'000, 1'000'001), 0U);
}

}  // namespace
}  // namespace tracectl
