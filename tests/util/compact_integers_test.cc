#include "util/compact_integers.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(CompactIntegersTest, TakesTheLeastWidthThatHoldsEveryValue) {
  const std::pair<int64_t, size_t> widths[] = {
      {0, 1},         {127, 1},      {-128, 1},   {128, 2},       {-129, 2},
      {32767, 2},     {32768, 4},    {-32769, 4}, {INT32_MIN, 4}, {int64_t{1} << 31, 8},
      {INT64_MIN, 8}, {INT64_MAX, 8}};
  for (const auto& [value, width] : widths) {
    const std::vector<int64_t> values = {1, value, -1};
    std::string bytes;
    EncodeCompactIntegers(values, &bytes);
    EXPECT_EQ(bytes.size(), 3 * width) << value;
    std::vector<int64_t> decoded(3);
    EXPECT_TRUE(DecodeCompactIntegers(bytes, decoded));
    EXPECT_EQ(decoded, values);
  }
}

TEST(CompactIntegersTest, RefusesBytesOfAnotherCount) {
  std::vector<int64_t> two(2);
  for (const size_t size : {0, 1, 3, 6, 32}) {
    EXPECT_FALSE(DecodeCompactIntegers(std::string(size, 'x'), two)) << size;
  }
}

}  // namespace
}  // namespace tracectl
