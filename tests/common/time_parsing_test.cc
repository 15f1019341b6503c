#include "clients/common/time_parsing.h"

#include <random>

#include "gmock/gmock.h"
#include "tests/support/status_matchers.h"
#include "util/text/duration.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

using ::testing::HasSubstr;

const absl::TimeZone kBeijing = absl::FixedTimeZone(8 * 3600);

TEST(ParseDurationNs, IsExact) {
  const std::pair<const char*, int64_t> cases[] = {
      {"0", 0},
      {"7ns", 7},
      {"250us", 250'000},
      {"250\u00b5s", 250'000},
      {"250 \u03bcs", 250'000},
      {"1.50 ms", 1'500'000},
      {".1s", 100'000'000},
      {"4.35s", 4'350'000'000},
      {"5min", 300'000'000'000},
      {"2m 05s", 125'000'000'000},
      {"1h30m", 5'400'000'000'000},
      {"1.5d", 129'600'000'000'000},
      {"2d 04h", 187'200'000'000'000},
      {"9000000.000000001s", 9'000'000'000'000'001},
  };
  for (const auto& [text, ns] : cases) EXPECT_EQ(ParseDurationNs(text).value_or(-1), ns) << text;
}

TEST(ParseRange, ReadsEachKindOfPoint) {
  const std::pair<const char*, const char*> cases[] = {
      {"..", ""},
      {"1.5s..2s", "begin { after_first_ns: 1500000000 } end { after_first_ns: 2000000000 }"},
      {" 0 .. +1ms ", "begin { after_first_ns: 0 } end { after_first_ns: 1000000 }"},
      {"-5m..", "begin { before_last_ns: 300000000000 }"},
      {"-2ns..-1ns", "begin { before_last_ns: 2 } end { before_last_ns: 1 }"},
      {"..@1711964646000000001", "end { unix_ns: 1711964646000000001 }"},
      {"@-5..@-5", "begin { unix_ns: -5 } end { unix_ns: -5 }"},
      {"2024-04-01T09:44:06.000000001Z..", "begin { unix_ns: 1711964646000000001 }"},
      {"2024-04-01T10:44:06+01:00..", "begin { unix_ns: 1711964646000000000 }"},
      {"2024-04-01T04:44:06-0500..", "begin { unix_ns: 1711964646000000000 }"},
      {"2024-04-01 17:44:06,500..", "begin { unix_ns: 1711964646500000000 }"},
      {"2024-04-01T17:44..", "begin { unix_ns: 1711964640000000000 }"},
      {"2024-04-01..", "begin { unix_ns: 1711900800000000000 }"},
  };
  for (const auto& [text, expected] : cases) {
    ASSERT_OK_AND_ASSIGN(const v1::Range range, ParseRange(text, kBeijing));
    EXPECT_EQ(range.ShortDebugString(), expected) << text;
  }
}

TEST(ParseRange, NamesTheMistake) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "two dots"},
      {"1s-2s", "two dots"},
      {"1s...2s", "two dots"},
      {"1s..2s..3s", "two dots"},
      {"1..2s", "'1' needs a unit"},
      {"1m30..", "'1m30' needs a unit"},
      {"1 5s..", "not a length of time"},
      {"1,5s..", "not a length of time"},
      {"1e3s..", "not a length of time"},
      {"inf..", "not a length of time"},
      {"--1s..", "not a length of time"},
      {"-..", "not a length of time"},
      {"1h1d..", "not a length of time"},
      {"5秒..", "not a length of time"},
      {"999999d..", "292 years"},
      {"1711964646000000000..", "needs an @"},
      {"@1.5..", "whole nanoseconds"},
      {"@99999999999999999999..", "whole nanoseconds"},
      {"2024-02-30..", "not a date"},
      {"01/02/2024..", "not a date"},
      {"09:44..", "not a date"},
      {"9999-01-01..", "outside the years"},
      {"2s..1s", "ends before it begins"},
      {"-1s..-2s", "ends before it begins"},
      {"@2..@1", "ends before it begins"},
  };
  for (const auto& [text, problem] : cases) {
    EXPECT_THAT(ParseRange(text, kBeijing).status().ToString(), HasSubstr(problem)) << text;
  }
}

TEST(ParseTimePoint, ReadsBackWhatTablesPrint) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const int64_t ns = random() >> (2 + random() % 62);
    ASSERT_OK_AND_ASSIGN(const auto offset, ParseTimePoint(FormatOffset(ns, 9), kBeijing));
    EXPECT_EQ(offset.after_first_ns(), ns);
    ASSERT_OK_AND_ASSIGN(const auto date,
                         ParseTimePoint(FormatDateTime(ns, 9, kBeijing), kBeijing));
    EXPECT_EQ(date.unix_ns(), ns);
    // The coarsest rounding is to the hour, just past one day.
    ASSERT_OK_AND_ASSIGN(const int64_t rounded, ParseDurationNs(FormatDuration(ns)));
    EXPECT_LE(std::abs(rounded - ns), ns / 47) << FormatDuration(ns);
  }
}

}  // namespace
}  // namespace tracectl
