#include <cmath>
#include <optional>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "daemon/formats/log/rules/expression.h"
#include "daemon/formats/log/text/printed_number.h"
#include "daemon/formats/log/time/time_format.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(PrintedNumberTest, ReadsNumbersAsProgramsPrintThem) {
  const std::pair<const char*, std::optional<double>> cases[] = {
      {"0.377", 0.377},
      {"3.119917E+00", 3.119917},
      {"-0.045", -0.045},
      {"9,901", 9901},
      {"1,234,567.5", 1234567.5},
      {"37.08%", 37.08},
      {"169.10GiB(94.81%)", 169.1},
      {"'1.324e-05'", 1.324e-05},
      {"np.float64(0.5)", 0.5},
      {"tensor(2.5, device='cuda')", 2.5},
      {"[0.0003, 0.1]", 0.0003},
      {"1:05:54", 3954},
      {"-inf", -INFINITY},
      {"N/A", {}},
      {"", {}},
      {"info", {}},
      {"0x1f", {}},
      {"1.2.3", {}},
      {"2024-06-20", {}}};
  for (const auto& [text, value] : cases) EXPECT_EQ(ParsePrintedNumber(text), value) << text;
  EXPECT_TRUE(std::isnan(*ParsePrintedNumber("nan")));
}

TEST(PrintedNumberTest, AgreesWithStrtod) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    std::string text = absl::StrCat(random() >> (random() % 64));
    text.insert(1 + random() % text.size(), ".");
    ASSERT_EQ(ParsePrintedNumber(text), std::stod(text)) << text;
  }
}

std::string StampAsText(const Stamp& stamp) {
  if (!stamp) return "none";
  const std::string time =
      absl::FormatTime("%Y-%m-%d %H:%M:%E*S", absl::FromUnixNanos(stamp.ns), absl::UTCTimeZone());
  if (stamp.kind == Stamp::Kind::kNoYear) return time.substr(5);
  if (stamp.kind == Stamp::Kind::kNoDate) return time.substr(11);
  return stamp.kind == Stamp::Kind::kAbsolute ? time + "Z" : time;
}

TEST(StampTest, FindsTheStampThatOpensALine) {
  const std::pair<const char*, const char*> cases[] = {
      {"2024-06-20 15:39:15,040 - x", "2024-06-20 15:39:15.04"},
      {" [2024-06-20 15:39:15.675201] iteration", "2024-06-20 15:39:15.675201"},
      {"[INFO|trainer.py:3808] 2024-06-20 15:39:15,638 >>", "2024-06-20 15:39:15.638"},
      {"2024/06/20T15:39:15.5+08:00 x", "2024-06-20 07:39:15.5Z"},
      {"2024-06-20T15:39:15Z x", "2024-06-20 15:39:15Z"},
      {"06/20/2024 03:39:15 PM - INFO", "2024-06-20 15:39:15"},
      {"2024-06-20 03:39:15 AMP enabled", "2024-06-20 03:39:15"},
      {"INFO 03-28 13:08:31 [a.py:1]", "03-28 13:08:31"},
      {"W0520 06:32:05.802000 2761665 a.py:1]", "05-20 06:32:05.802"},
      {"[E102 06:31:05.050097785 a.cpp:7]", "01-02 06:31:05.050097785"},
      {"[E1102 06:31:05.5 a.cpp:7]", "11-02 06:31:05.5"},
      {"the run began at 2024-06-20 15:39:15", "none"},
      {"2024-02-30 15:39:15 x", "none"},
      {"2024-06-20 25:39:15 x", "none"},
      {"eta 1234 10:00:00", "none"}};
  for (const auto& [line, want] : cases)
    EXPECT_EQ(StampAsText(FindLeadingStamp(line)), want) << line;
}

TEST(TimeFormatTest, ReadsFormatsAsPythonDoes) {
  const struct {
    const char *format, *text, *want;
  } cases[] = {{"%Y-%m-%d %H:%M:%S,%f", "2024-06-20 15:39:15,04", "2024-06-20 15:39:15.04"},
               {"%Y-%m-%d %H:%M:%S,%f", "2024-6-2  5:39:15,040", "2024-06-02 05:39:15.04"},
               {"%Y-%m-%d %H:%M:%S,%f", "2024-06-20 15:39:15", "none"},
               {"%Y-%m-%d %H:%M:%S", "2024-06-20 15:39:15.5", "none"},
               {"%Y-%m-%d %H:%M:%S", "2024-13-20 15:39:15", "none"},
               {"%Y%m%d%H%M%S", "20240620153915", "2024-06-20 15:39:15"},
               {"%d/%b/%Y:%H:%M:%S %z", "20/jun/2024:15:39:15 -0700", "2024-06-20 22:39:15Z"},
               {"%Y年%m月%d日 %p%I:%M", "2024年6月20日 PM12:05", "2024-06-20 12:05:00"},
               {"%c", "Thu Jun 20 15:39:15 2024", "2024-06-20 15:39:15"},
               {"%y %j", "24 060", "2024-02-29 00:00:00"},
               {"%m-%d %H:%M", "02-29 10:00", "02-29 10:00:00"},
               {"%H:%M:%S.%f", "10:00:00.25", "10:00:00.25"}};
  for (const auto& [format, text, want] : cases) {
    EXPECT_EQ(StampAsText(TimeFormat::Strptime(format)->Parse(text)), want) << text;
  }
  EXPECT_FALSE(TimeFormat::Strptime("%Q").ok());
  EXPECT_FALSE(TimeFormat::Strptime("%Y%").ok());
}

TEST(TimeFormatTest, NumbersKeepEveryDigit) {
  EXPECT_EQ(TimeFormat::Named("unix_s")->Parse("1718897955.123456789").ns, 1718897955123456789);
  EXPECT_EQ(TimeFormat::Named("unix_ms")->Parse("1.718897955123e12").ns, 1718897955123000000);
  EXPECT_EQ(TimeFormat::Named("relative_ms")->Parse("-.5").ns, -500'000);
  EXPECT_FALSE(TimeFormat::Named("unix_s")->Parse("1718897955123"));
  EXPECT_FALSE(TimeFormat::Named("unix_s")->Parse("12:30"));
}

TEST(ExpressionTest, MissingValuesStandForFalse) {
  const std::pair<const char*, const char*> cases[] = {{"{1 + 2 * 3 - 4 / 8}", "6.5"},
                                                       {"{(n - 1) * 100}", "100000"},
                                                       {"{gone + 1}", ""},
                                                       {"{gone / 2 or n}", "1,001"},
                                                       {"{0 or 5}", "0"},
                                                       {"{1 / 0 or 7}", "7"},
                                                       {"{n > 5 and n == 1001 and \"yes\"}", "yes"},
                                                       {"{not n < 5}", "1"},
                                                       {"{not n}", ""},
                                                       {"{gone != 1}", ""},
                                                       {"{\"a\" != \"b\"}", "1"},
                                                       {"{max(round(2.5), -1)}", "3"},
                                                       {"a{{b} {nothing or n}!", "a{b} 1,001!"}};
  const auto resolve = [](const std::string& name) { return Symbol{.index = name == "n"}; };
  const auto lookup = [](Symbol symbol) { return symbol.index ? RuleValue("1,001") : RuleValue(); };
  for (const auto& [source, want] : cases) {
    size_t offset = 0;
    std::string buffer;
    const absl::StatusOr<TextTemplate> text = TextTemplate::Parse(source, resolve, &offset);
    ASSERT_EQ(text.status(), absl::OkStatus()) << source;
    EXPECT_EQ(text->Render(lookup, &buffer), want) << source;
  }
}

}  // namespace
}  // namespace tracectl
