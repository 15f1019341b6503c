#include "daemon/analysis/measures/divergence.h"

#include <cmath>
#include <optional>
#include <random>

#include "daemon/analysis/measures/statistics.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

std::optional<size_t> OnsetAfterCalm(const Series& end) {
  Series samples(20, 3.0);
  samples.insert(samples.end(), end.begin(), end.end());
  const auto explosion = FindExplosion(samples, 2, 5);
  return explosion ? std::optional(explosion->onset) : std::nullopt;
}

TEST(DivergenceTest, AnExplosionLastsAndIsDatedFromItsFirstRise) {
  EXPECT_EQ(OnsetAfterCalm({3.6, 6, 9, 11, 11, 10, 11}), 20U);
  EXPECT_EQ(OnsetAfterCalm({10, 1e2, 1e3, 1e4, 1e5, 1e6}), 20U);
  EXPECT_EQ(OnsetAfterCalm({11, 11, 11}), std::nullopt) << "too short to tell";
  EXPECT_EQ(OnsetAfterCalm({11, 11, 11, 11, 11, 3}), std::nullopt) << "over";
  EXPECT_EQ(OnsetAfterCalm({11, 10, 9, 8.5, 8, 7.5}), std::nullopt) << "on its way back";
  EXPECT_EQ(OnsetAfterCalm({4, 4, 4, 4, 4, 4}), std::nullopt) << "harder data";
}

TEST(DivergenceTest, NoiseIsNoExplosion) {
  for (int seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::normal_distribution noise(0.0, 0.05 * (1 + seed % 20));
    Series samples;
    for (int i = 0; i < 100; ++i) samples.push_back(std::exp(noise(random)));
    EXPECT_FALSE(FindExplosion(samples, 2, 5)) << "seed " << seed;
  }
}

TEST(DivergenceTest, OnlyTheLastNansCount) {
  EXPECT_EQ(FindNanOnset(Series{1, kAbsent, 1, kAbsent, kAbsent}), 3U);
  EXPECT_EQ(FindNanOnset(Series{1, kAbsent, 1}), std::nullopt);
}

}  // namespace
}  // namespace tracectl
