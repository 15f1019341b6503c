#include "util/text/units.h"

#include <limits>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(Units, DurationsRoundIntoTheNextUnit) {
  const std::pair<int64_t, const char*> cases[] = {
      {0, "0 ns"},
      {999, "999 ns"},
      {1000, "1.00 us"},
      {9'996, "10.0 us"},
      {99'960, "100 us"},
      {999'600, "1.00 ms"},
      {-1'500'000'000, "-1.50 s"},
      {59'960'000'000, "1m 00s"},
      {3'599'600'000'000, "1h 00m"},
      {86'390'000'000'000, "1d 00h"},
      {std::numeric_limits<int64_t>::min(), "-106752d 00h"},
  };
  for (const auto& [ns, text] : cases) EXPECT_EQ(FormatDuration(ns), text);
}

TEST(Units, TimesAreCutNotRounded) {
  EXPECT_EQ(FormatOffset(1'999'999'999, 6), "1.999999s");
  EXPECT_EQ(FormatOffset(125'250'000'000, 3), "2m05.250s");
  EXPECT_EQ(FormatOffset(-3'603'000'000'000, 0), "-1h00m03s");
  EXPECT_EQ(FormatDateTime(1711964646'999'999'999, 3, absl::FixedTimeZone(8 * 3600)),
            "2024-04-01 17:44:06.999");
  EXPECT_EQ(FormatDateTime(0, 0, absl::UTCTimeZone()), "1970-01-01 00:00:00");
}

TEST(Units, SizesCountsAndValues) {
  EXPECT_EQ(FormatBytes(512), "512 B");
  EXPECT_EQ(FormatBytes(1'500'000), "1.50 MB");
  EXPECT_EQ(FormatCount(999), "999");
  EXPECT_EQ(FormatCount(-123'456'789), "-123,456,789");
  EXPECT_EQ(FormatValue(8589934592.0), "8,589,934,592");
  EXPECT_EQ(FormatValue(2.718281828), "2.71828");
  EXPECT_EQ(FormatValue(1e300), "1e+300");
  EXPECT_EQ(CountOf(1, "file"), "1 file");
  EXPECT_EQ(CountOf(1200, "file"), "1,200 files");
}

}  // namespace
}  // namespace tracectl
