// tracectl on FILE arguments, through a private daemon.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "present/display_text.h"
#include "tests/e2e/json_rows.h"
#include "tests/e2e/small_job.h"
#include "tests/support/process.h"
#include "tests/support/temp_dir.h"

namespace tracectl {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

class CliOnFiles : public testing::Test {
 protected:
  // Runs a shell command in which `tracectl` is the built program.
  Finished Shell(const std::string& script) const {
    const std::string path = absl::StrCat(BuiltProgram(""), ":", std::getenv("PATH"));
    return RunProgram({"bash", "-c", script}, {{{"PATH", path}}, dir.path()});
  }

  // What tracectl writes to a terminal of this many columns.
  std::string OnTerminal(const std::string& arguments, int columns) const {
    return Shell(absl::StrCat("script -qec 'stty cols ", columns, " -onlcr; tracectl ", arguments,
                              "' /dev/null"))
        .out;
  }

  const TempDir dir;
  const std::string trace = dir.Write("训练/rank3.json", SmallTrace(3));
  const std::string log = dir.Write("logs/train.log", StepLines(0, 200));
  const std::string rules = dir.Write("rules.yaml", kStepRules);
};

TEST_F(CliOnFiles, RowsHaveEveryDocumentedKey) {
  const std::vector<JsonRow> rows =
      TracectlRows({"query", "训练/./rank3.json"}, {.directory = dir.path()});
  ASSERT_THAT(ValuesOf(rows, "kind"), ElementsAre("slice", "slice", "slice", "instant", "counter"));
  EXPECT_THAT(rows[0], IsSupersetOf(JsonRow{{"name", "前向传播"},
                                            {"cat", "cpu_op"},
                                            {"start_ns", absl::StrCat(kJobStartNs)},
                                            {"dur_ns", "1000000"},
                                            {"value", "null"},
                                            {"rank", "3"},
                                            {"track", "主线程"},
                                            {"device", "cpu"},
                                            {"source", trace},
                                            {"args", R"({"Input Dims":[[8,512]]})"}}));
  EXPECT_EQ(rows[2].at("name"), "void blas::gemm<float, 128>(float*, int)");
  EXPECT_THAT(rows[3], IsSupersetOf(JsonRow{{"cat", ""}, {"args", "{}"}}));
  EXPECT_EQ(rows[4].at("value"), "2.5");
}

TEST_F(CliOnFiles, FiltersAndSearchesCount) {
  const std::pair<Arguments, int> cases[] = {
      {{"query"}, 5},
      {{"query", "--limit", "2"}, 2},
      {{"query", "--device", "gpu"}, 1},
      {{"query", "--kind", "instant", "--kind", "counter"}, 2},
      {{"query", "--cat", "cuda*", "--cat", "kernel"}, 2},
      {{"query", "--name", "前向*"}, 1},
      {{"query", "--track", "stream 7"}, 1},
      {{"query", "--min-dur", "0.5ms"}, 2},
      {{"query", "--rank", "0-2"}, 0},
      {{"query", "--range", "150us..300us"}, 1},
      {{"query", "--range", "-1ms.."}, 2},
      {{"query", "--range", "2024-04-01T17:44:06.0009+08:00..@1711964646002000000"}, 1},
      {{"search", "KERNEL"}, 2},
      {{"search", "--regex", "^(mark|loss)$"}, 2},
      {{"search", "input dims"}, 0},
      {{"search", "input dims", "--in-args"}, 1},
  };
  for (const auto& [arguments, count] : cases) {
    SCOPED_TRACE(absl::StrJoin(arguments, " "));
    EXPECT_EQ(TracectlOutput(arguments + Arguments{trace, "--count"}), absl::StrCat(count, "\n"));
    EXPECT_EQ(TracectlRows(arguments + Arguments{trace}).size(), count);
  }
}

TEST_F(CliOnFiles, ATableCountsTimeAsRangesDo) {
  EXPECT_THAT(TracectlOutput({"query", trace, "--device", "gpu"}),
              testing::StartsWith("    START  DURATION  NAME  RANK  TRACK     ID\n"
                                  "0.000300s    500 us  gemm     3  stream 7  "));
  EXPECT_THAT(TracectlOutput({"query", trace, "--device", "gpu", "--clock", "--args"},
                             {.environment = {{"TZ", "Asia/Shanghai"}}}),
              AllOf(HasSubstr("2024-04-01 17:44:06.000300"), HasSubstr(R"("stream")")));
}

TEST_F(CliOnFiles, TzMayBeARuleButNotATypo) {
  const std::string log =
      dir.Write("a.log", "2024-04-01 08:00:00 RuntimeError: CUDA out of memory.\n");
  for (const char* zone : {"Asia/Shanghai", "CST-8"}) {
    EXPECT_THAT(
        TracectlOutput({"query", log, "--format", "jsonl"}, {.environment = {{"TZ", zone}}}),
        HasSubstr(R"("start_ns":1711929600000000000,)"))
        << zone;
  }
  EXPECT_THAT(RunTracectl({"query", log}, {.environment = {{"TZ", "Asia/Shangai"}}}).err,
              HasSubstr("TZ=Asia/Shangai is no time zone"));
}

TEST_F(CliOnFiles, ATerminalGetsOnlyTextThatFits) {
  std::string name = R"(\u001b[2J\u009b)";
  for (int i = 0; i < 50; ++i) name += "很长";
  dir.Write("odd.json",
            absl::StrCat(R"([{"ph":"X","pid":1,"tid":1,"ts":1,"dur":1,"name":")", name, "\"}]"));
  for (const char* format : {"table", "jsonl", "csv"}) {
    EXPECT_THAT(OnTerminal(absl::StrCat("query odd.json 2>/dev/null --format ", format), 100),
                AllOf(HasSubstr("很长"), Not(HasSubstr("\x1b")), Not(HasSubstr("\u009b"))));
  }
  for (const absl::string_view line :
       absl::StrSplit(OnTerminal("query odd.json 2>/dev/null", 100), '\n')) {
    EXPECT_LE(DisplayWidth(line), 100) << line;
  }
  EXPECT_THAT(OnTerminal("query 训练", 80), Not(HasSubstr("  ID\n")));
  EXPECT_THAT(OnTerminal("query 训练 --ids", 80), HasSubstr("  ID\n"));
}

TEST_F(CliOnFiles, AnIdIsGoodInTheNextCommand) {
  const std::vector<std::string> ids = ValuesOf(TracectlRows({"query", trace}), "id");
  ASSERT_EQ(ids.size(), 5);
  EXPECT_THAT(TracectlRows({"show", ids[1], trace}),
              ElementsAre(IsSupersetOf(JsonRow{{"name", "cudaLaunchKernel"},
                                               {"parent", ids[0]},
                                               {"flows_to", "[\"" + ids[2] + "\"]"}})));
  EXPECT_THAT(TracectlOutput({"show", ids[0], trace}), HasSubstr("Self time  950 us\n"));

  const std::string step = TracectlRows({"query", log, "--rules", rules}).at(5).at("id");
  EXPECT_THAT(TracectlOutput({"show", step, log, "--rules", rules}), HasSubstr(StepLine(5, "end")));
  EXPECT_EQ(RunTracectl({"show", step, trace}).exit_code, 1);
}

TEST_F(CliOnFiles, ListingsDescribeTheFiles) {
  EXPECT_THAT(
      TracectlRows({"runs", dir.Path("训练")}),
      ElementsAre(IsSupersetOf(JsonRow{{"run", "训练"}, {"events", "5"}, {"ranks", "[3]"}})));
  EXPECT_THAT(TracectlRows({"sources", trace}),
              ElementsAre(IsSupersetOf(JsonRow{{"path", trace},
                                               {"format", "trace"},
                                               {"state", "complete"},
                                               {"slices", "3"},
                                               {"instants", "1"},
                                               {"counter_samples", "1"},
                                               {"flows", "1"},
                                               {"diagnostics", "[]"}})));
  EXPECT_THAT(TracectlRows({"tracks", trace, "--cat", "cpu_op"}),
              ElementsAre(IsSupersetOf(JsonRow{{"track", "主线程"}, {"lanes", "2"}})));
}

TEST_F(CliOnFiles, AViewportStandsForEveryEventInFewRows) {
  const std::vector<JsonRow> items =
      TracectlRows({"viewport", log, "--rules", rules, "--range", "0s..2s", "--width", "20"});
  ASSERT_THAT(items.size(), AllOf(testing::Ge(10), testing::Le(21)));
  EXPECT_EQ(items[0].at("start_ns"), absl::StrCat(kJobStartNs));
  int events = 0;
  for (const std::string& count : ValuesOf(items, "count")) events += std::stoi(count);
  EXPECT_EQ(events, 200);
}

TEST_F(CliOnFiles, ExportJoinsLogsAndTraces) {
  const std::string out = dir.Path("new/out.json.gz");
  const Finished exported =
      RunTracectl({"export", trace, log, "--rules", rules, "--range", "..20ms", "-o", out});
  EXPECT_THAT(exported.err, HasSubstr("Wrote 7 events")) << exported;
  EXPECT_EQ(TracectlOutput({"query", out, "--count"}), "7\n");
  EXPECT_EQ(Shell("tracectl export 训练 -o - >piped.json && tracectl query piped.json --count").out,
            "5\n");
}

TEST_F(CliOnFiles, ExportOverwritesNoInput) {
  const std::string rotated = dir.Write("logs/train.log.1", StepLines(-5, 0));
  for (const std::string& input : {trace, log, rotated, rules}) {
    const Finished finished =
        RunTracectl({"export", dir.Path("训练"), dir.Path("logs"), "--rules", rules, "-o", input});
    EXPECT_EQ(finished.exit_code, 1) << input;
    EXPECT_THAT(finished.err, HasSubstr("would overwrite the input"));
  }
  EXPECT_EQ(dir.Read("训练/rank3.json"), SmallTrace(3));
  // Its own earlier output is no input.
  for (int i = 0; i < 2; ++i)
    TracectlOutput({"export", dir.Path("训练"), "-o", dir.Path("训练/out.json")});
}

TEST_F(CliOnFiles, ABadFileCostsOnlyItself) {
  const std::string whole = SmallTrace(0);
  const std::string cut = dir.Write("cut.json", whole.substr(0, whole.find("cudaLaunch")));
  const std::string notes = dir.Write("训练/notes.txt", "no rule matches this\n");
  struct Case {
    Arguments files;
    int exit_code;
    std::string out;
    std::string err;
  };
  const Case cases[] = {
      {{cut}, 0, "1\n", "warning: " + cut},
      {{dir.Path("训练")}, 0, "5\n", "warning: "},
      {{trace, notes}, 1, "5\n", "error: " + notes},
      {{notes}, 1, "", "error: " + notes},
      {{dir.Path("logs")}, 1, "", "error: found no trace and no log"},
      {{dir.Path("absent.json")}, 1, "", "absent.json"},
      {{log, "--rules", dir.Write("bad.yaml", "trace: [\n")}, 1, "", "bad.yaml:"},
  };
  for (const Case& test : cases) {
    const Finished finished = RunTracectl(Arguments{"query", "--count"} + test.files);
    EXPECT_EQ(finished.exit_code, test.exit_code) << finished;
    EXPECT_EQ(finished.out, test.out) << finished;
    EXPECT_THAT(finished.err, HasSubstr(test.err));
  }
}

TEST_F(CliOnFiles, AClosedPipeIsQuietAndAFullDiskIsNot) {
  dir.Write("long.json", LongTrace(20'000));
  const Finished piped = Shell("trap '' PIPE; tracectl query long.json --format csv | head -1");
  EXPECT_THAT(piped.out, testing::StartsWith("start_ns,dur_ns,value,name,"));
  EXPECT_EQ(piped.err, "");
  const Finished full = Shell("tracectl query long.json >/dev/full");
  EXPECT_EQ(full.exit_code, 1);
  EXPECT_THAT(full.err, HasSubstr("No space left"));
  EXPECT_THAT(Shell("tracectl query long.json >&-").err, HasSubstr("cannot write the output"));
}

TEST_F(CliOnFiles, FollowsAFileAndTakesItsDaemonAlongWhenKilled) {
  ChildProcess follower({BuiltProgram("tracectl"), "query", log, "--rules", rules, "--follow",
                         "--range", "1990ms.."});
  ASSERT_TRUE(Eventually([&] { return absl::StrContains(follower.out(), "1.990000s"); }))
      << follower.err();
  dir.Append("logs/train.log", StepLine(200, "start"));
  ASSERT_TRUE(Eventually([&] { return absl::StrContains(follower.out(), "2.000000s      open"); }));

  const std::string pid = absl::StrCat(follower.pid());
  const int daemon =
      std::stoi(Shell("grep -l '^PPid:\\s*" + pid + "$' /proc/[0-9]*/status | cut -d/ -f3").out);
  follower.Signal(SIGKILL);
  // A process that has exited has no program, even if nobody has reaped it.
  const std::string program = absl::StrCat("/proc/", daemon, "/exe");
  EXPECT_TRUE(Eventually([&] { return access(program.c_str(), F_OK) != 0; }));
}

TEST_F(CliOnFiles, ViewHandsItsArgumentsToTheWindow) {
  std::filesystem::copy_file(BuiltProgram("tracectl"), dir.Path("tracectl"));
  EXPECT_THAT(RunProgram({dir.Path("tracectl"), "query", trace}, {{{"PATH", dir.path()}}}).err,
              HasSubstr("install tracectld beside this program"));
  std::filesystem::permissions(dir.Write("tracectl-gui", "#!/bin/sh\nprintf '%s|' \"$@\""),
                               std::filesystem::perms::owner_all);
  EXPECT_EQ(Shell("./tracectl --rules r view 'a b.json' --theme light").out,
            "--rules|r|a b.json|--theme|light|");
  EXPECT_EQ(Shell("tracectl search view 训练 --count").out, "0\n");
}

TEST_F(CliOnFiles, AnOldLogOfSeveralReadsIsOldToItsEnd) {
  const std::string old = dir.Write(
      "old.log", absl::StrCat("2024-06-20T00:00:10Z started\nstep:1 - timing_s/step:2.0\n",
                              std::string(1 << 20, '\n'), "Final validation metrics: {}\n"));
  EXPECT_THAT(ValuesOf(TracectlRows({"query", old, "--name", "finished"}), "start_ns"),
              ElementsAre("1718841612000000000"));
}

TEST_F(CliOnFiles, CompletionOffersCommandsOptionsAndValues) {
  const auto offers = [&](const std::string& words) {
    return Shell(absl::StrCat(
                     "source <(tracectl completion); COMP_WORDS=(tracectl ", words,
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tracectl; echo ${COMPREPLY[*]}"))
        .out;
  };
  EXPECT_EQ(offers("--server x unw"), "unwatch\n");
  EXPECT_EQ(offers("query --fo"), "--follow --format\n");
  EXPECT_EQ(offers("query --device ''"), "cpu gpu\n");
  EXPECT_EQ(offers("query --count ''"), "\n");
}

}  // namespace
}  // namespace tracectl
