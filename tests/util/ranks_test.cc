#include "util/text/ranks.h"

#include <random>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(Ranks, JoinsNeighbours) {
  EXPECT_EQ(FormatRanks({0, 1, 2, 3, 8, 10, 11}), "0-3,8,10-11");
  EXPECT_EQ(FormatRanks({}), "");
}

TEST(Ranks, ReadsBackWhatItWrites) {
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    std::vector<int32_t> ranks = {static_cast<int32_t>(random() % 4)};
    while (random() % 16 != 0) ranks.push_back(ranks.back() + 1 + random() % 2);
    EXPECT_EQ(ParseRanks(FormatRanks(ranks)).value_or(std::vector<int32_t>()), ranks);
  }
}

TEST(Ranks, RefusesOtherText) {
  for (const char* text : {"", "-1", "3-1", "1-2-3", "1,", "rank0", "1，2", "0-2147483647"}) {
    EXPECT_FALSE(ParseRanks(text).ok()) << text;
  }
}

}  // namespace
}  // namespace tracectl
