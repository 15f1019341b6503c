// tracectl against a running daemon.

#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "tests/e2e/json_rows.h"
#include "tests/e2e/small_job.h"
#include "tests/support/test_daemon.h"

namespace tracectl {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

class CliOnDaemon : public testing::Test {
 protected:
  std::string Ask(const Arguments& arguments) const {
    return TracectlOutput(daemon.With(arguments), {.directory = dir.path()});
  }
  std::vector<std::string> RunNames() const {
    return ValuesOf(TracectlRows(daemon.With({"runs"})), "run");
  }

  const TempDir dir;
  TestDaemon daemon{{"--rules", dir.Write("rules.yaml", kStepRules)}};
};

TEST_F(CliOnDaemon, ARunIsWatchedUnwatchedAndForgotten) {
  dir.Write("训练/train.log", StepLines(0, 10));
  Ask({"watch", "训练/"});
  Ask({"wait"});
  EXPECT_THAT(Ask({"status"}), HasSubstr("Watching " + dir.Path("训练") + "\n"));
  EXPECT_THAT(ValuesOf(TracectlRows(daemon.With({"status"})), "events"), ElementsAre("10"));

  Ask({"unwatch", "./训练"});
  dir.Append("训练/train.log", StepLines(10, 20));
  Ask({"wait"});
  EXPECT_EQ(Ask({"query", "--count", "--run", "训*"}), "10\n");

  Ask({"forget", "训练"});
  EXPECT_THAT(RunNames(), IsEmpty());
  EXPECT_EQ(dir.Read("训练/train.log"), StepLines(0, 20));
}

TEST_F(CliOnDaemon, EachMatchOfAGlobIsARunUnlessOneIsNamed) {
  for (const char* name : {"slurm-1.out", "slurm-2.out", "a/x.log", "b/y.log"}) {
    dir.Write(name, StepLines(0, 1));
  }
  Ask({"watch", "slurm-*.out"});
  Ask({"watch", "a", "b", "--run", "both", "--timezone", "Asia/Shanghai"});
  Ask({"wait"});
  EXPECT_THAT(RunNames(), UnorderedElementsAre(HasSubstr("slurm-1"), HasSubstr("slurm-2"), "both"));
  EXPECT_THAT(Ask({"query"}), HasSubstr("  RUN  "));
  EXPECT_THAT(Ask({"query", "--run", "both", "--clock"}), HasSubstr("2024-04-01 01:44:06.000000"));
}

TEST_F(CliOnDaemon, FollowWaitsForItsRunAndPrintsASliceAgainWhenItCloses) {
  ChildProcess follower(Arguments{BuiltProgram("tracectl")} +
                        daemon.With({"query", "--follow", "--run", "later", "--format", "jsonl"}));
  const auto durations = [&] { return ValuesOf(ParseJsonRows(follower.out()), "dur_ns"); };
  Ask({"watch", "later"});
  dir.Append("later/train.log", StepLine(0, "start"));
  ASSERT_TRUE(Eventually([&] { return !durations().empty(); })) << follower.err();
  dir.Append("later/train.log", StepLine(0, "end"));
  ASSERT_TRUE(Eventually([&] { return durations().size() > 1; }));
  EXPECT_THAT(durations(), ElementsAre("null", "7000000"));

  daemon.Kill();
  const Finished finished = follower.Wait();
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.err, HasSubstr(daemon.socket()));
}

TEST_F(CliOnDaemon, TheServerComesFromTheEnvironmentOrAConfigFile) {
  TracectlOutput({"status"}, {.environment = {{"TRACECTL_SERVER", daemon.address()}}});
  dir.Write("home/.config/tracectl/client.yaml", "server: " + daemon.socket() + "\n");
  TracectlOutput({"status"}, {.environment = {{"HOME", dir.Path("home")},
                                              {"XDG_CONFIG_HOME", ""},
                                              {"TRACECTL_CONFIG", ""},
                                              {"TRACECTL_SERVER", ""}}});
  // Files need no daemon, so neither a wrong one nor a broken config is in their way.
  EXPECT_EQ(TracectlOutput({"query", "--count", dir.Write("a.json", SmallTrace(0))},
                           {.environment = {{"TRACECTL_CONFIG", dir.Write("bad.yaml", "[")}}}),
            "5\n");
}

TEST_F(CliOnDaemon, EachMistakeGetsItsExitCodeAndARemedy) {
  struct Case {
    Arguments arguments;
    int exit_code;
    const char* message;
  };
  const Case cases[] = {
      {{"query", "--range", "1..2"}, 2, "needs a unit"},
      {{"query", "--count", "--follow"}, 2, "drop one"},
      {{"query", "trace.json"}, 2, "leave out --server"},
      {{"query", "--rules", "rules.yaml"}, 2, "tracectld --rules"},
      {{"query", "--hosts", "127.0.0.1"}, 2, "only one of"},
      {{"export"}, 2, "--output is required"},
      {{"viewport", "--width", "0"}, 2, "from 1 to 32768"},
      {{"search", "--regex", "("}, 1, "parenthesis"},
      {{"query", "--run", "nope", "--format", "csv"}, 1, "nope"},
      {{"forget", "nope"}, 1, "nope"},
      {{"unwatch", "/nope"}, 1, "/nope"},
      {{"watch", dir.path(), "--timezone", "Mars/Olympus"}, 1, "Mars/Olympus"},
      {{"show", "nonsense"}, 1, "nonsense"},
  };
  for (const Case& test : cases) {
    SCOPED_TRACE(absl::StrJoin(test.arguments, " "));
    const Finished finished = RunTracectl(daemon.With(test.arguments));
    EXPECT_EQ(finished.exit_code, test.exit_code);
    EXPECT_EQ(finished.out, "");
    EXPECT_THAT(finished.err, HasSubstr(test.message));
  }

  daemon.Stop();
  EXPECT_THAT(RunTracectl(daemon.With({"runs"})).err,
              AllOf(HasSubstr("no daemon is running at " + daemon.socket()),
                    HasSubstr("tracectld --watch")));
}

}  // namespace
}  // namespace tracectl
