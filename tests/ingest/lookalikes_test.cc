// Files that look like one another: copies, other writers, and rotations that lie elsewhere.

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/ingest/ingest_rig.h"
#include "tests/support/effort.h"
#include "tests/support/gzip.h"
#include "tests/support/process.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class LookalikesTest : public testing::Test, public IngestRig {
 protected:
  // Reads "run" several times, as a command on files does. Each must come to the same `states`, and
  // give the same ids.
  void ExpectCommandsAgree(const std::vector<std::string>& states) {
    options.config.watches.clear();
    store_options.state_dir = "";
    std::vector<SeenSlice> before;
    for (int command = 0; command < 10; ++command) {
      Stop();
      Start();
      ASSERT_OK(
          ingester->Watch({{dir.Path("run")}, "files", "", /*arguments=*/true, /*once=*/true}));
      ASSERT_EQ(States(), states);
      EXPECT_TRUE(command == 0 || Slices() == before);
      before = Slices();
    }
  }
};

TEST_F(LookalikesTest, LogsThatBeginAlikeAreAllReadWithOneWarning) {
  dir.Write("run/alpha/train.log", StepLines(1, 20));
  dir.Write("run/rank1.log", StepLines(1, 20));
  Start();
  ASSERT_OK(Wait());
  dir.Write("run/beta/train.log", StepLines(1, 10));
  EXPECT_EQ(StepsAfterWait().size(), 19 + 9 + 19);
  EXPECT_EQ(Sources().at(0).message, "");
  EXPECT_THAT(Sources().at(1).message,
              AllOf(HasSubstr(dir.Path("run/alpha/train.log")), HasSubstr("--exclude")));
  EXPECT_EQ(Sources().at(2).message, "") << "another rank is no copy";
}

TEST_F(LookalikesTest, ExcludedFilesAreNotRead) {
  for (const char* name : {"a/train.log.1", "a/备份/train.log", "a/x/old.log", "a/y/z.bak"}) {
    dir.Write(name, StepLines(1, 2));
  }
  dir.Write("a/train.log", StepLines(2, 3));
  dir.Write("a/y/old.log", StepLines(3, 4));
  options.config = {.rules_path = options.config.rules_path, .exclude = {"*.bak"}};
  Start();
  ASSERT_OK(ingester->Watch({.paths = {dir.Path("a")}, .exclude = {"备份/", "./x/*.log", "*.1"}}));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(2, 3));
  Crash();
  Start();
  EXPECT_THAT(StepsAfterWait(), ElementsAre(2, 3));
}

TEST_F(LookalikesTest, ACopyOfATraceCountsOnce) {
  for (const char* name : {"run/a (1).json", "run/a.json", "run/0/a.json"}) {
    dir.Write(name, StepTrace(1, 2000));
  }
  dir.Write("run/packed.json.gz", Gzip(StepTrace(1, 2000)));
  ExpectCommandsAgree({"run/0/a.json: skipped", "run/a (1).json: skipped", "run/a.json: complete",
                       "run/packed.json.gz: skipped"});
  EXPECT_EQ(Steps(), ClosedSteps(1, 2000));
}

TEST_F(LookalikesTest, ACopyIsReadUnaskedOnceItsOriginalChanges) {
  dir.Write("run/a.json", StepTrace(1, 3));
  Start();
  ASSERT_OK(Wait());
  dir.Write("run/b.json", StepTrace(1, 3));
  ASSERT_EQ(StepsAfterWait(), ClosedSteps(1, 3));
  dir.Write("run/a.json", StepTrace(3, 6));
  EXPECT_TRUE(Eventually([&] { return Steps() == ClosedSteps(1, 6); }));
}

TEST_F(LookalikesTest, ATraceThatDiffersInOneLateByteIsNoCopy) {
  std::string text = StepTrace(1, 2000);
  dir.Write("run/a.json", text);
  text[text.rfind('5')] = '6';
  dir.Write("run/b.json", text);
  Start();
  EXPECT_THAT(States(), ElementsAre("run/a.json: complete", "run/b.json: complete"));
}

TEST_F(LookalikesTest, ATraceIsACopyForAsLongAsItIsTheSame) {
  const std::string text = StepTrace(1, 11);
  dir.Write("run/b.json", text);
  dir.Write("run/a.json", text.substr(0, text.size() / 2));
  Start();
  ASSERT_OK(Wait());
  dir.Append("run/a.json", text.substr(text.size() / 2));
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 11));
  Crash();
  Start();
  EXPECT_THAT(States(), ElementsAre("run/a.json: skipped", "run/b.json: complete"));
  dir.Write("run/b.json", StepTrace(11, 20));
  ASSERT_OK(Wait());
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 20));
}

TEST_F(LookalikesTest, ATraceAndAnotherThatIsGzippedUnderItsNameAreBothRead) {
  dir.Write("run/trace.json.gz", Gzip(StepTrace(1, 3)));
  dir.Write("run/trace.json", StepTrace(3, 5));
  ExpectCommandsAgree({"run/trace.json: complete", "run/trace.json.gz: complete"});
  EXPECT_EQ(Steps(), ClosedSteps(1, 5));
}

TEST_F(LookalikesTest, NumberedFilesThatOverlapAreWriters) {
  dir.Write("run/train.log", StepLines(1, 20));
  dir.Write("run/train.log.1", "rank 1\n" + StepLines(1, 20));
  dir.Write("run/train.log.2", "rank 2\n" + StepLines(2, 5));
  ExpectCommandsAgree(
      {"run/train.log: complete", "run/train.log.1: complete", "run/train.log.2: complete"});
  EXPECT_EQ(Steps().size(), 19 + 19 + 3);
}

TEST_F(LookalikesTest, ANumberedFileThatGrowsBesideItsLogIsAWriter) {
  dir.Write("run/train.log.1", StartLine(1));
  dir.Write("run/train.log", StartLine(2));
  Start();
  EXPECT_THAT(States(), ElementsAre("run/train.log: live"));
  dir.Append("run/train.log.1", EndLine(1));
  dir.Append("run/train.log", EndLine(2));
  EXPECT_THAT(States(), ElementsAre("run/train.log: live", "run/train.log.1: live"));
  dir.Append("run/train.log.1", StepLines(3, 4));
  EXPECT_TRUE(Eventually([&] { return Steps() == ClosedSteps(1, 4); }));
  dir.Write("rules.yaml", StepRules("iteration"));
  EXPECT_THAT(States(), ElementsAre("run/train.log: live", "run/train.log.1: live"));
  EXPECT_EQ(Steps(), ClosedSteps(1, 4));
}

TEST_F(LookalikesTest, ASliceClosesAcrossARotationIntoAnotherDirectory) {
  dir.Write("run/logs/train.log", StartLine(1));
  Start();
  for (int step = 1; const char* old : {"run/logs/old/train.log.1", "run/archive/train.log.1"}) {
    ASSERT_OK(Wait());
    Rename("run/logs/train.log", old);
    dir.Write("run/logs/train.log", EndLine(step) + StartLine(step + 1));
    ++step;
  }
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1, 2, -3));
  EXPECT_THAT(States(), ElementsAre("run/logs/train.log: live"));
}

TEST_F(LookalikesTest, CommandsReadAnOlddirBeforeItsLog) {
  dir.Write("run/old/train.log-20260101.gz", Gzip(StepLines(1, 3) + StartLine(3)));
  dir.Write("run/train.log", EndLine(3));
  ExpectCommandsAgree({"run/train.log: complete"});
  EXPECT_EQ(Steps(), ClosedSteps(1, 4));
}

// logrotate with copytruncate, olddir and delaycompress. The ingester runs only while the files
// hold still, so a seed replays; log_history_test.cc lets the two race.
TEST(OlddirHistoryTest, EveryLineCountsOnceAndEverySliceCloses) {
  const int first = GTEST_FLAG_GET(random_seed);
  for (int seed = first; seed < first + 20 * Effort() && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    IngestRig rig;
    const auto look = [&](bool surely = false) {
      if (!surely && random() % 3 != 0) return;
      rig.Start();
      EXPECT_OK(rig.Wait());
      if (!surely) rig.Stop();
    };
    const std::string banner = seed % 2 == 0 ? std::string(seed % 3 * 400 + 400, '-') + "\n" : "";
    int open = 1;
    rig.dir.Write("run/train.log", banner + StartLine(open));
    for (int day = 1; day <= 4; ++day) {
      const auto old = [](int n) { return absl::StrCat("run/old/train.log-2026010", n); };
      const int closed = std::exchange(open, open + 1 + random() % 20);
      rig.dir.Append("run/train.log", EndLine(closed) + StepLines(closed + 1, open));
      look();
      rig.dir.Append("run/train.log", StartLine(open));
      const std::string text = rig.dir.Read("run/train.log");
      const size_t half = random() % text.size();
      rig.dir.Write(old(day), text.substr(0, half));
      look();
      rig.dir.Append(old(day), text.substr(half));
      look();
      rig.dir.Write("run/train.log", "");
      look();
      if (day > 1) rig.Compress(old(day - 1));
      rig.dir.Append("run/train.log", banner);
    }
    rig.dir.Append("run/train.log", EndLine(open));
    look(/*surely=*/true);
    EXPECT_EQ(absl::StrJoin(rig.Steps(), " "), absl::StrJoin(ClosedSteps(1, open + 1), " "))
        << "--gtest_random_seed=" << seed;
  }
}

}  // namespace
}  // namespace tracectl
