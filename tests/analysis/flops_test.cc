#include "daemon/analysis/measures/flops.h"

#include <tuple>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(FlopsTest, FollowFromTheShapesOfEachOperator) {
  constexpr double kProduct = 2 * 3 * 5 * 7;
  constexpr double kScores = 2 * 2 * 4 * 10 * 20;
  const std::tuple<Role, const char*, double> cases[] = {
      {Role::kMatrixProduct, "[[3,5],[5,7]]", kProduct},
      {Role::kMatrixProduct, "[[3,5],[5,3],[3,3]]", 2 * 3 * 5 * 3},  // With its output.
      {Role::kMatrixProduct, "[[7],[3,5],[5,7],[],[]]", kProduct},
      {Role::kMatrixProduct, "[[1,3],[3,5],[5,3],[],[]]", 2 * 3 * 5 * 3},
      {Role::kMatrixProduct, "[[9,3,5],[9,5,7]]", 9 * kProduct},
      {Role::kMatrixProduct, "[[3,5],[5,7],[],[],[],[]]", kProduct},  // With scales.
      {Role::kMatrixProduct, "[[3,5],[5,3],[3,1],[1,3],[],[]]", 2 * 3 * 5 * 3},
      {Role::kMatrixProduct, "[[3,5],[6,7]]", 0},
      {Role::kMatrixProduct, "[[-3,5],[5,7]]", 0},
      {Role::kMatrixProduct, "[[3,5]]", 0},
      {Role::kMatrixProduct, "no shapes", 0},
      {Role::kAttention, "[[2,4,10,8],[2,1,20,8],[2,1,20,6],[]]", kScores * (8 + 6)},
      {Role::kAttention, "[[],[],[]]", 0},
      {Role::kAttentionBackward, "[[2,4,10,6],[2,4,10,8],[2,4,20,8],[2,4,20,6]]",
       kScores * (3 * 8 + 2 * 6)}};
  for (const auto& [role, shapes, flops] : cases) {
    EXPECT_EQ(CountFlops(role, shapes), flops) << shapes;
  }
}

}  // namespace
}  // namespace tracectl
