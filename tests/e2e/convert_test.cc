// tracectl convert and tracectl rules.

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/e2e/json_rows.h"
#include "tests/support/process.h"
#include "tests/support/temp_dir.h"

namespace tracectl {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kConvertConfig[] = R"(trace:
  output: out/steps.json
  timestamp_unit: unix_s
  pid: 4
  events:
    - {name: 前向, start_pattern: '^(\S+) go (\d+)', end_pattern: '^(\S+) stop (\d+)', id_group: 2}
    - {name: save, start_pattern: '^(\S+) saving', end_pattern: '^(\S+) saved', pid: 0, tid: 2}
)";

class ConvertTest : public testing::Test {
 protected:
  Finished Run(const Arguments& arguments) const { return RunTracectl(arguments, here); }

  TempDir dir;
  const ProcessOptions here = {.directory = dir.path()};
};

TEST_F(ConvertTest, TakesPerfPysDefaultsAndWarns) {
  dir.Write("perf.yaml", kConvertConfig);
  dir.Write("a.log", "1700000000.5 go 7\n1700000001.000000001 stop 7\n2 saving\n3 saved\n4 go 8\n");
  dir.Write("b.log", "5 stop 1\n6 go 1\n7 stop 1");
  const Finished done = Run({"convert", "--log", "a.log", "gone.log", "b.log"});
  ASSERT_EQ(done.exit_code, 0) << done;
  EXPECT_THAT(done.err, AllOf(HasSubstr("a.log:5: 前向 (id 8): a slice started and never ended"),
                              HasSubstr("gone.log: No such file or directory; skipped"),
                              HasSubstr("b.log:1: 前向 (id 1): a slice ended that had not started"),
                              HasSubstr("Wrote 3 events to out/steps.json")));
  EXPECT_THAT(dir.Read("out/steps.json"),
              AllOf(HasSubstr(R"("name":"前向","cat":"前向","role":"phase","pid":4,"tid":0,)"
                              R"("ts":1700000000500000,)"
                              R"("dur":500000.001,"args":{"id":"7","start_line":1,"end_line":2}})"),
                    HasSubstr(R"("cat":"save","role":"pause","pid":0,"tid":2,"ts":2000000,)"),
                    HasSubstr(R"("cat":"前向","role":"phase","pid":1,"tid":0,"ts":6000000,)")));
}

TEST_F(ConvertTest, ALargeGzippedLogGivesWhatTheTailGives) {
  std::string log;
  for (int i = 0; i < 30'000; ++i) {
    absl::StrAppend(&log, 1700000000 + i, " go ", i, "\r\n", std::string(i % 200, '.'), "\r\n",
                    1700000001 + i, " stop ", i, "\r\n");
  }
  dir.Write("rules.yaml", kConvertConfig);
  dir.Write("a.log", log);
  ASSERT_EQ(RunProgram({"gzip", "-1k", "a.log"}, here).exit_code, 0);
  TracectlOutput({"convert", "--log", "a.log.gz", "--config", "rules.yaml", "-o", "a.json"}, here);
  const auto converted = TracectlRows({"query", "a.json"}, here);
  const auto tailed = TracectlRows({"query", "a.log", "--rules", "rules.yaml"}, here);
  EXPECT_EQ(converted.size(), 30'000);
  for (const char* key : {"start_ns", "dur_ns", "args"}) {
    EXPECT_TRUE(ValuesOf(converted, key) == ValuesOf(tailed, key)) << key;
  }
}

TEST_F(ConvertTest, UsesThePresetsAndAZone) {
  dir.Write("a.log", "2024-06-20 08:00:00 RuntimeError: CUDA out of memory.\n");
  TracectlOutput({"convert", "--log", "a.log", "--timezone", "Asia/Shanghai"}, here);
  const auto rows = TracectlRows({"query", "trace.json"}, here);
  EXPECT_THAT(ValuesOf(rows, "name"), ElementsAre("out_of_memory"));
  EXPECT_THAT(ValuesOf(rows, "start_ns"), ElementsAre("1718841600000000000"));
}

TEST_F(ConvertTest, AFailureLeavesEveryFileAsItWas) {
  dir.Write("bad.yaml", "trace: {events: [{name: a, start_pattern: '(', end_pattern: b}]}");
  dir.Write("a.log", "a log");
  dir.Write("trace.json", "a trace");
  const std::pair<Arguments, const char*> cases[] = {
      {{"--config", "bad.yaml"}, "bad.yaml:1:45: bad regular expression"},
      {{"--output", "./a.log"}, "would overwrite the input"},
      {{"--timezone", "Mars"}, "unknown time zone"},
      {{"."}, "is a directory"}};
  for (const auto& [more, message] : cases) {
    const Finished done = Run(Arguments{"convert", "--log", "a.log"} + more);
    EXPECT_EQ(done.exit_code, 1);
    EXPECT_THAT(done.err, HasSubstr(message));
    EXPECT_EQ(dir.Read("a.log") + dir.Read("trace.json"), "a loga trace");
  }
}

TEST_F(ConvertTest, RulesTestShowsMatchesAndTheCommonestMisses) {
  dir.Write("rules.yaml", kConvertConfig);
  dir.Write("a.log", "1 go 7\nhello\n0: wrote /a/b in 1.5 s\n2 stop 7\n1: wrote /c in 20 s\n");
  const auto rows = TracectlRows({"rules", "test", "--rules", "rules.yaml", "a.log"}, here);
  EXPECT_THAT(ValuesOf(rows, "what"), ElementsAre("begin 前向", "end 前向", "begin save",
                                                  "end save", "wrote PATH in # s", "hello"));
  EXPECT_THAT(ValuesOf(rows, "lines"), ElementsAre("1", "1", "0", "0", "2", "1"));
}

TEST_F(ConvertTest, APresetCanBeCopiedAndUsed) {
  EXPECT_THAT(ValuesOf(TracectlRows({"rules", "list"}), "name"), testing::Contains("pytorch"));
  dir.Write("mine.yaml", TracectlOutput({"rules", "show", "pytorch"}));
  dir.Write("a.log", "RuntimeError: CUDA out of memory.\n");
  EXPECT_THAT(ValuesOf(TracectlRows({"query", "a.log", "--rules", "mine.yaml"}, here), "name"),
              ElementsAre("out_of_memory"));
  EXPECT_THAT(Run({"rules", "show", "pytoch"}).err, HasSubstr("there is no preset 'pytoch'"));
}

}  // namespace
}  // namespace tracectl
