#include "daemon/formats/log/log_parser.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "absl/time/time.h"
#include "gmock/gmock.h"
#include "tests/formats/log/parsed_log.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

constexpr int64_t kOneSecondNs = 1'000'000'000;

RuleSet PairingRules() {
  return CompileRulesOrFail(R"(
trace:
  timestamp_unit: relative_ms
  pid: 7
  events:
    - {name: 前向, start_pattern: '^(\S+) 前向 (\w+) go$', end_pattern: '^(\S+) 前向 (\w+) stop$', id_group: 2}
    - {name: save, start_pattern: '^(\S+) saving', end_pattern: '^(\S+) sav', pid: 0, tid: 5}
)");
}

TEST(LogParserTest, PairsByIdOrInOrder) {
  const ParsedLog log(PairingRules(), R"(1000 前向 一 go
2000 前向 b go
3000 前向 b stop
4000 前向 一 stop
5000 saving
6000 saving
7000 saved
)");
  EXPECT_THAT(log.events(), ElementsAre(R"(前向 1..4 {"id":"一","start_line":1,"end_line":4})",
                                        R"(前向 2..3 {"id":"b","start_line":2,"end_line":3})",
                                        R"(save 5..7 {"id":"1","start_line":5,"end_line":7})",
                                        R"(save 6.. {"id":"2","start_line":6})"));
  EXPECT_EQ(log.sink.entries.at(2).lines, "5000 saving\n7000 saved");
  EXPECT_EQ(log.parser.clock(), Clock::kRelative);
  const Layout& layout = log.parser.layout();
  EXPECT_EQ(layout.processes.at(0).pid + layout.processes.at(1).pid + layout.tracks.at(1).tid,
            "705");
}

TEST(LogParserTest, CountsLinesThatDoNotPair) {
  const ParsedLog log(PairingRules(), R"(1000 saved
2000 前向 a go
3000 前向 a go
soon 前向 a stop
2500 前向 a stop
)");
  EXPECT_THAT(log.events(), ElementsAre(R"(前向 2.. abandoned {"id":"a","start_line":2})",
                                        R"(前向 3..3 {"id":"a","start_line":3,"end_line":5})"));
  EXPECT_THAT(log.problems(), ElementsAre("end_without_start x1 at 1", "started_again x1 at 3",
                                          "bad_timestamp x1 at 4", "end_before_start x1 at 5"));
  EXPECT_EQ(log.parser.diagnostics().all()[1].first.byte, 28);
}

TEST(LogParserTest, ARestartedJobDoesNotEndTheDeadJobsSlices) {
  const RuleSet rules = CompileRulesOrFail(R"(
rules:
  - {match: starting, start_steps: 0}
  - {match: loading, begin: load}
  - {match: loaded, end: load}
  - {match: 'did (?P<n>\d+)', step: n}
)");
  const ParsedLog log(rules, R"(2024-06-20 00:00:01 loading
2024-06-20 00:00:10 starting
2024-06-20 00:00:11 loading
2024-06-20 00:00:12 loaded
2024-06-20 00:00:13 did 0
2024-06-20 00:00:13 did 0
)");
  EXPECT_THAT(log.events(), ElementsAre(R"(load 1.. abandoned {"id":"1","start_line":1})",
                                        R"(load 11..12 {"id":"2","start_line":3,"end_line":4})",
                                        R"(step 10..13 {"step":0,"steps":1})"));
}

TEST(LogParserTest, HowALogWasSavedChangesNothing) {
  const std::string clean = "1000 前向 a go\nnoise\n2000 前向 a stop\n";
  const auto with = [&](const std::string& from, const std::string& to) {
    return absl::StrReplaceAll(clean, {{from, to}});
  };
  const std::vector<std::string> want = ParsedLog(PairingRules(), clean).events();
  for (const std::string& text :
       {with("\n", "\r\n"), with("\n", "\r"), "\xEF\xBB\xBF" + clean, with("stop\n", "stop"),
        with(" a ", " \x1b[38;2;1;2;3ma\x1b(B\x1b[m \x1b]0;title\a"), with("noise", "\xff\xfe"),
        with("2000", "cut\0\0\0002000"s), with("go\n", "go\0\n"s),
        with("2000", " 5%|#| 1/20 [00:01<00:19,  1.00s/it]2000"),
        with("noise", std::string(3 << 20, 'x'))}) {
    EXPECT_EQ(ParsedLog(PairingRules(), text).events(), want) << text.substr(0, 60);
  }
}

TEST(LogParserTest, RanksInOneLogPairApart) {
  const ParsedLog log(PairingRules(), "0: 1000 saving\n1: 2000 saving\n1: 3000 saved\n");
  EXPECT_THAT(log.events(),
              ElementsAre(R"(save 1.. rank 0 {"id":"1","start_line":1})",
                          R"(save 2..3 rank 1 {"id":"1","start_line":2,"end_line":3})"));
}

TEST(LogParserTest, ANumberThatTheRuleReadsIsNoRank) {
  const RuleSet rules = CompileRulesOrFail(R"(
trace: {timestamp_unit: relative_s, events: [{name: a, start_pattern: '(\d+): go', end_pattern: '(\d+): stop'}]}
)");
  EXPECT_THAT(ParsedLog(rules, "1: go\n2: stop\n").events(),
              ElementsAre(R"(a 1..2 {"id":"1","start_line":1,"end_line":2})"));
}

TEST(LogParserTest, FindsTheTimeAmongPrefixes) {
  const ParsedLog log(MarkRules(), R"(2024-06-20T08:00:01.5+08:00 stdout F mark
some-pod container 2024-06-20 00:00:02,250 INFO mark
deadline: 2024-06-20T00:00:08+00:00 at the latest
INFO eta 2024-06-20 00:00:09.123456 | mark
)");
  EXPECT_THAT(log.events(),
              ElementsAre("mark @1.5", "mark @2.25", R"(mark @2.25 {"time":"estimated"})"));
}

TEST(LogParserTest, MarksTheFirstStepAfterARestart) {
  const ParsedLog log(
      CompileRulesOrFail(
          R"(rules: [{match: go, start_steps: 0}, {match: 'did (?P<n>\d)', step: n}])"),
      R"(2024-06-20 00:00:01 go
2024-06-20 00:00:02 go
2024-06-20 00:00:03 did 1
2024-06-20 00:00:09 go
2024-06-20 00:00:10 did 1
2024-06-20 00:00:11 did 2
)");
  EXPECT_THAT(log.events(), ElementsAre(R"(step 2..3 {"step":1,"steps":1})",
                                        R"(step 9..10 {"step":1,"steps":1,"restarted":1})",
                                        R"(step 10..11 {"step":2,"steps":1})"));
}

std::vector<std::string> TimesOfMarks(LogParser parser, absl::string_view text,
                                      const LogContext& context) {
  RecordingLogSink sink;
  parser.Feed(text, context, sink);
  std::vector<std::string> times;
  times.reserve(sink.entries.size());
  for (const auto& [ordinal, entry] : sink.entries) {
    times.push_back(
        absl::FormatTime("%F %R", absl::FromUnixNanos(entry.event.start_ns), absl::UTCTimeZone()));
  }
  return times;
}

TEST(LogParserTest, InfersYears) {
  const LogParser parser(MarkRules());
  EXPECT_THAT(TimesOfMarks(parser, "12-31 23:59:00 mark\n01-01 00:01:00 mark\n", ContextOfLogDay()),
              ElementsAre("2023-12-31 23:59", "2024-01-01 00:01"));
  EXPECT_THAT(
      TimesOfMarks(parser, "2020-03-01 10:00:00 x\n03-01 10:01:00 mark\n", ContextOfLogDay()),
      ElementsAre("2020-03-01 10:01"));
}

TEST(LogParserTest, TimesOfDayRollOverAtMidnight) {
  const LogParser parser(CompileRulesOrFail(
      R"(rules: [{match: '(\S+) mark', time: 1, time_format: '%H:%M', instant: mark}])"));
  EXPECT_THAT(TimesOfMarks(parser, "23:59 mark\n00:01 mark\n", {.modified_ns = kLogDayNs}),
              ElementsAre("2024-06-19 23:59", "2024-06-20 00:01"));
}

// Appends a line stamped in UTC each `period_s`, while the stamps advance by `stamp_period_s`.
LogParser AfterLiveAppends(int appends, int period_s, int stamp_period_s, LogContext context) {
  LogParser parser(MarkRules());
  RecordingLogSink sink;
  for (int i = 0; i < appends; ++i) {
    context.arrival_ns = kLogDayNs + i * period_s * kOneSecondNs + 200'000'000;
    parser.Feed(absl::StrCat("2024-06-20 00:00:0", i * stamp_period_s, " mark\n"), context, sink);
    parser = LogParser::Restore(MarkRules(), parser.Save()).value();
  }
  return parser;
}

TEST(LogParserTest, ZoneIsTheUsersElseTheOneMeasuredElseTheDefault) {
  const std::string line = "2024-06-20 08:00:00 mark\n";
  LogContext context = ContextOfLogDay();
  context.default_zone = absl::FixedTimeZone(3600);
  const LogParser parser = AfterLiveAppends(3, 1, 1, context);
  ASSERT_TRUE(parser.misread_zone());
  EXPECT_THAT(TimesOfMarks(parser, line, context), ElementsAre("2024-06-20 07:00"));
  const LogParser anew = LogParser::Restore(MarkRules(), parser.Anew().Save()).value();
  EXPECT_FALSE(anew.misread_zone());
  EXPECT_THAT(TimesOfMarks(anew, line, context), ElementsAre("2024-06-20 08:00"));
  context.zone = absl::FixedTimeZone(7200);
  EXPECT_THAT(TimesOfMarks(anew, line, context), ElementsAre("2024-06-20 06:00"));
  EXPECT_FALSE(AfterLiveAppends(3, 1, 1, context).misread_zone());
}

TEST(LogParserTest, OnlyStampsThatKeepPaceWithTheClockShowAZone) {
  LogContext context = ContextOfLogDay();
  EXPECT_FALSE(AfterLiveAppends(5, 1, 1, context).misread_zone()) << "the default is right";
  context.default_zone = absl::FixedTimeZone(3600);
  EXPECT_FALSE(AfterLiveAppends(2, 4, 4, context).misread_zone()) << "too few";
  EXPECT_FALSE(AfterLiveAppends(5, 0, 1, context).misread_zone()) << "a quick copy";
  EXPECT_FALSE(AfterLiveAppends(5, 1, 2, context).misread_zone()) << "a slow copy";
  EXPECT_FALSE(AfterLiveAppends(5, 1, 0, context).misread_zone()) << "one stamp again and again";
}

TEST(LogParserTest, LaterStampsTellWhichPassOfAutumnsRepeatedHourALogBeganIn) {
  LogContext context = ContextOfLogDay();
  ASSERT_TRUE(absl::LoadTimeZone("Europe/Berlin", &context.zone.emplace()));
  const std::string first_pass =
      "2023-10-29 02:50:00 mark\n2023-10-29 02:10:00 mark\n2023-10-29 03:10:00 mark\n";
  EXPECT_FALSE(ParsedLog(MarkRules(), first_pass, context).parser.misread_zone());
  EXPECT_THAT(TimesOfMarks(LogParser(MarkRules()), first_pass, context),
              ElementsAre("2023-10-29 00:50", "2023-10-29 01:10", "2023-10-29 02:10"));

  const std::string second_pass =
      "2023-10-29 02:10:00 mark\n2023-10-29 02:50:00 mark\n2023-10-29 03:10:00 mark\n";
  LogParser parser = ParsedLog(MarkRules(), second_pass, context).parser;
  ASSERT_TRUE(parser.misread_zone());
  parser = parser.Anew();
  EXPECT_THAT(TimesOfMarks(parser, second_pass, context),
              ElementsAre("2023-10-29 01:10", "2023-10-29 01:50", "2023-10-29 02:10"));
  RecordingLogSink sink;
  parser.Feed(second_pass, context, sink);
  EXPECT_FALSE(parser.misread_zone());
}

TEST(LogParserTest, UndatedLinesTakeTheLastStampOrTheirArrival) {
  EXPECT_THAT(
      ParsedLog(MarkRules(), "2024-06-20 00:00:05 x\n2099-01-01 00:00:00 x\nmark\n").events(),
      ElementsAre(R"(mark @5 {"time":"estimated"})"));

  LogParser parser(MarkRules());
  RecordingLogSink sink;
  parser.Feed("mark\n2024-06-20 00:00:05 x\n", {.arrival_ns = kLogDayNs + 3 * kOneSecondNs}, sink);
  parser.Feed("mark\n", {.arrival_ns = kLogDayNs + 13 * kOneSecondNs}, sink);
  EXPECT_THAT(sink.Describe(parser.layout()),
              ElementsAre(R"(mark @3 {"time":"estimated"})", R"(mark @15 {"time":"estimated"})"));
  EXPECT_EQ(parser.clock(), Clock::kEstimated);
}

TEST(LogParserTest, AHalfWrittenLineWaitsAndACopyLeavesNoTrace) {
  LogParser parser(PairingRules());
  RecordingLogSink sink;
  EXPECT_EQ(parser.Feed("1000 saving\n2000 sav", {}, sink), 12);
  RecordingLogSink provisional = sink;
  LogParser(parser).FeedLast("2000 sav", {}, provisional);
  EXPECT_EQ(provisional.entries.at(0).event.dur_ns, kOneSecondNs);
  parser.Feed("2000 saving\n", {}, sink);
  EXPECT_EQ(sink.entries.at(0).event.dur_ns, kOpenDuration);
  EXPECT_EQ(sink.entries.size(), 2);
}

TEST(LogParserTest, RestoreRefusesOtherRulesAndDamage) {
  const std::string saved = ParsedLog(PairingRules(), "1000 saving\n").parser.Save();
  EXPECT_TRUE(absl::IsFailedPrecondition(LogParser::Restore(MarkRules(), saved).status()));
  for (size_t length = 0; length < saved.size(); ++length) {
    EXPECT_TRUE(
        absl::IsDataLoss(LogParser::Restore(PairingRules(), saved.substr(0, length)).status()));
  }
}

TEST(LogParserTest, BacktrackingCostsOnlyItsLine) {
  const RuleSet rules = CompileRulesOrFail(R"(
rules:
  - {match: '^(a+)+ mark', instant: exponential}
  - {match: '\w+\d+ mark', instant: quadratic}
)");
  const ParsedLog log(
      rules, absl::StrCat(std::string(60, 'a'), "! mark\n", std::string(100'000, 'b'), " mark\n",
                          std::string(100'000, ' '), "b1 mark\n"));
  EXPECT_THAT(log.problems(), ElementsAre("costly_pattern x2 at 1"));
  EXPECT_EQ(log.sink.entries.size(), 1);
}

TEST(LogParserTest, ACubicPatternIsStoppedOnAShortLineToo) {
  const RuleSet rules = CompileRulesOrFail(R"(
rules:
  - {match: '(?:\w+/)?\w+_?\w+=\d+', instant: cubic}
  - {match: '^.*?(\d+) late', instant: lazy}
)");
  const ParsedLog log(rules, absl::StrCat("= ", std::string(1000, '1'), " x =\n",
                                          std::string(2000, '-'), "1 late\n"));
  EXPECT_THAT(log.problems(), ElementsAre("costly_pattern x1 at 1"));
  EXPECT_EQ(log.sink.entries.size(), 1);
}

TEST(LogParserTest, OpenSlicesAreLimited) {
  std::string text;
  for (size_t i = 0; i <= kMaxOpenLogSlices; ++i) text += "1 saving\n";
  const ParsedLog log(PairingRules(), text + "2 saved\n");
  EXPECT_THAT(log.problems(), ElementsAre("too_many_open_slices x25000 at 100001"));
  EXPECT_TRUE(log.sink.entries.at(24'999).abandoned);
  EXPECT_EQ(log.sink.entries.at(25'000).event.dur_ns, 1'000'000);
}

TEST(LogParserTest, TracksAndFieldsAreLimited) {
  const RuleSet rules = CompileRulesOrFail(
      R"(rules: [{match: '^go', each: '(?P<k>\d+)', counter: '{k}', value: 1}])");
  std::string text = "go";
  for (int i = 1; i <= 266 * 1001; ++i) absl::StrAppend(&text, " ", i, i % 1001 == 0 ? "\ngo" : "");
  const ParsedLog log(rules, text);
  EXPECT_EQ(log.parser.layout().tracks.size(), kMaxLogTracks);
  EXPECT_THAT(log.problems(),
              ElementsAre("too_many_fields x266 at 1", "too_many_tracks x3856 at 263"));
}

}  // namespace
}  // namespace tracectl
