#include "util/text/decimal.h"

#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(DecimalTest, ScalesAndRoundsExactly) {
  const std::pair<absl::string_view, std::optional<int64_t>> cases[] = {
      {"0", 0},
      {"-12.5", -12'500},
      {"1712300000123456.789", 1'712'300'000'123'456'789},
      {"1.712300000123456789E+15", 1'712'300'000'123'456'789},
      {"0.0005", 1},
      {"-0.0005", -1},
      {"0.00049999999999999999999999", 0},
      {"1e-06", 0},
      {"5e-4", 1},
      {"0e999999999", 0},
      {"00000000000000000000000007", 7'000},
      {"9223372036854775.807", INT64_MAX},
      {"9223372036854775.8075", std::nullopt},
      {"18446744073709551.616", std::nullopt},
      {"1e999999999", std::nullopt},
      {"", std::nullopt},
      {"-", std::nullopt},
      {"1e", std::nullopt},
      {"nan", std::nullopt},
      {"1234567:9", std::nullopt},
      {"1.2:4", std::nullopt},
      {"1.1.234", std::nullopt},
      {"x23456789.123", std::nullopt},
      {"-1.234", -1234},
  };
  for (const auto& [text, value] : cases) EXPECT_EQ(ParseDecimal(text, 3), value) << text;
}

TEST(DecimalTest, ReadsBackWhatIsPrinted) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 10'000; ++round) {
    const int64_t ns = random() >> (1 + round % 63);
    ASSERT_EQ(ParseDecimal(absl::StrFormat("%d.%03d", ns / 1000, ns % 1000), 3), ns);
    ASSERT_EQ(ParseDecimal(absl::StrCat(-ns, "e-3"), 3), -ns);
  }
}

TEST(DecimalTest, OnlyFiniteNumbersAreNumbers) {
  EXPECT_EQ(ParseFiniteNumber("-2.5e3"), -2500);
  for (const char* text : {"", "nan", "-Infinity", "1e999", "3 MB", "true"}) {
    EXPECT_EQ(ParseFiniteNumber(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace tracectl
