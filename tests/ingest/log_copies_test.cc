#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/ingest/ingest_rig.h"
#include "tests/support/effort.h"
#include "tests/support/gzip.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class LogCopiesTest : public testing::Test, public IngestRig {
 protected:
  // Reads "run" many times, as a command on files does. Each must pass `check`, and give the same
  // ids.
  void ExpectCommandsAgree(absl::FunctionRef<void()> check) {
    options.config.watches.clear();
    store_options.state_dir = "";
    std::vector<SeenSlice> before;
    for (int command = 0; command < 20; ++command) {
      Start();
      ASSERT_OK(
          ingester->Watch({{dir.Path("run")}, "files", "", /*arguments=*/true, /*once=*/true}));
      ASSERT_NO_FATAL_FAILURE(check());
      EXPECT_TRUE(command == 0 || Slices() == before);
      before = Slices();
      Stop();
    }
  }
};

TEST_F(LogCopiesTest, ACopyCountsOnce) {
  dir.Write("run/train.log", StepLines(1, 20));
  Start();
  ASSERT_OK(Wait());
  dir.Write("run/train.log.bak", StepLines(1, 20));
  dir.Write("run/my_train.log", StepLines(1, 20));
  dir.Write("run/saved/train.log.gz", Gzip(StepLines(1, 10)));
  EXPECT_THAT(States(), ElementsAre("run/my_train.log: skipped", "run/saved/train.log.gz: skipped",
                                    "run/train.log: live"));
  EXPECT_THAT(Sources().at(0).message, HasSubstr("a copy of " + dir.Path("run/train.log")));
  dir.Append("run/train.log", StepLines(20, 30));
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 30));

  Stop();
  Remove("run/train.log.bak");
  dir.Write("run/train.log", StepLines(30, 31));
  Start();
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 31)) << "even once the original has gone";
}

TEST_F(LogCopiesTest, TheOriginalMayBeFoundAfterItsCopy) {
  dir.Write("run/backup/train.log", StepLines(1, 10) + StartLine(10));
  Start();
  ASSERT_OK(Wait());
  const SeenSlice first = Slices().at(0);
  dir.Write("run/train.log", StepLines(1, 20));
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 20));
  EXPECT_THAT(States(), ElementsAre("run/backup/train.log: skipped", "run/train.log: live"));
  EXPECT_TRUE(Slices().at(0) == first);
}

TEST_F(LogCopiesTest, CommandsAgreeOnWhichIsTheOriginal) {
  dir.Write("run/copy_of_train.log", StepLines(1, 20));
  dir.Write("run/cut_train.log", StepLines(1, 9) + StartLine(9).substr(0, 20));
  dir.Write("run/train.log", StepLines(1, 20));
  ExpectCommandsAgree([&] {
    ASSERT_THAT(States(), ElementsAre("run/copy_of_train.log: skipped",
                                      "run/cut_train.log: skipped", "run/train.log: complete"));
    ASSERT_EQ(Steps(), ClosedSteps(1, 20));
  });
}

TEST_F(LogCopiesTest, TheOriginalMayHaveARotationThatItsCopyLacks) {
  dir.Write("run/backup/train.log", EndLine(5) + StepLines(6, 10));
  Start();
  ASSERT_OK(Wait());
  Stop();
  dir.Write("run/train.log.1", StepLines(1, 5) + StartLine(5));
  dir.Write("run/train.log", EndLine(5) + StepLines(6, 20));
  Start();
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 20));
  EXPECT_THAT(States(), ElementsAre("run/backup/train.log: skipped", "run/train.log: live"));
}

TEST_F(LogCopiesTest, TheOriginalTakesOverACopyWithItsRotations) {
  dir.Write("run/backup/train.log.1", StepLines(1, 5));
  dir.Write("run/backup/train.log", StepLines(5, 10) + StartLine(10));
  Start();
  ASSERT_OK(Wait());
  const SeenSlice first = Slices().at(0);
  Stop();
  dir.Write("run/train.log.1", StepLines(1, 5));
  dir.Write("run/train.log", StepLines(5, 20));
  Start();
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 20));
  EXPECT_TRUE(Slices().at(0) == first);
}

TEST_F(LogCopiesTest, CommandsAgreeOnACopiedDirectory) {
  for (const char* directory : {"run/a_copy/", "run/logs/", "run/backup/"}) {
    dir.Write(absl::StrCat(directory, "train.log.1"), StepLines(1, 5));
    dir.Write(absl::StrCat(directory, "train.log"), StepLines(5, 10) + StartLine(10));
  }
  dir.Append("run/logs/train.log", EndLine(10));
  dir.Append("run/backup/train.log", EndLine(10));
  ExpectCommandsAgree([&] {
    ASSERT_THAT(States(), testing::Contains("run/logs/train.log: complete"));
    ASSERT_EQ(Steps(), ClosedSteps(1, 11));
  });
}

TEST_F(LogCopiesTest, ACopyMayBeFoundBeforeItsFirstEvent) {
  const std::string banner = std::string(400, '-') + "\n";
  dir.Write("run/train.log", banner + StepLines(1, 20));
  Start();
  ASSERT_OK(Wait());
  dir.Write("run/archive/train.log", banner);
  ASSERT_OK(Wait());
  dir.Append("run/archive/train.log", StepLines(1, 20));
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 20));
}

TEST_F(LogCopiesTest, ACopyStandsInForADeletedOriginal) {
  dir.Write("run/train.log", StepLines(1, 20));
  dir.Write("run/archive/train.log", StepLines(1, 20));
  Start();
  ASSERT_OK(Wait());
  const std::vector<SeenSlice> before = Slices();
  Remove("run/train.log");
  EXPECT_THAT(States(), ElementsAre("run/archive/train.log: live"));
  EXPECT_TRUE(Slices() == before);
}

TEST_F(LogCopiesTest, ALogThatOnlyBeginsAlikeIsReadWhole) {
  dir.Write("run/train.log", StepLines(1, 20));
  dir.Write("run/train_eval.log", StepLines(1, 10));
  Start();
  EXPECT_EQ(StepsAfterWait().size(), 19);
  dir.Append("run/train_eval.log", StepLines(50, 51));
  EXPECT_EQ(StepsAfterWait().size(), 19 + 10);
}

TEST_F(LogCopiesTest, AHungPeerIsNoCopy) {
  dir.Write("run/job-master-0.log", StepLines(1, 20));
  dir.Write("run/job-worker-0.log", StepLines(1, 10));
  Start();
  EXPECT_EQ(StepsAfterWait().size(), 19 + 9);
}

TEST_F(LogCopiesTest, TextWithNoDateIsNoCopy) {
  for (const char* name : {"run/train.log", "run/train_retry.log"}) {
    dir.Write(name, "Loading the checkpoint, which may take a while\n");
  }
  Start();
  EXPECT_THAT(States(), ElementsAre("run/train.log: refused", "run/train_retry.log: refused"));
}

TEST_F(LogCopiesTest, TheOriginalIsFoundAmongManyLogsWithItsBanner) {
  const std::string banner = std::string(400, '-') + "\n";
  for (int step = 1; step < 50; ++step) {
    dir.Write(absl::StrCat("run/", std::string(step, 'x'), "train.log"),
              banner + StepLines(step, step + 1));
  }
  dir.Write("run/train.log", banner + StepLines(50, 51));
  Start();
  ASSERT_OK(Wait());
  dir.Write("run/old/train.log.1", banner + StepLines(50, 51));
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 51));
}

TEST_F(LogCopiesTest, ACopyIsReadIfItIsNamedOrInAnotherRun) {
  for (const char* name : {"run/train.log", "run/train_backup.log", "other/train.log"}) {
    dir.Write(name, StepLines(1, 2));
  }
  Start();
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1));
  ASSERT_OK(ingester->Watch({.paths = {dir.Path("other"), dir.Path("run/train_backup.log")}}));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1, 1, 1));
}

// logrotate with copytruncate, olddir and delaycompress, racing with the ingester.
TEST(LogCopiesHistoryTest, CopyTruncateIntoAnotherDirectoryRepeatsNothing) {
  const int first = GTEST_FLAG_GET(random_seed);
  for (int seed = first; seed < first + 30 * Effort() && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    IngestRig rig;
    rig.options.use_inotify = seed % 4 == 0;
    std::string story = absl::StrCat("--gtest_random_seed=", seed, ": ");
    const auto interrupt = [&](const char* after) {
      const int choice = random() % 6;
      absl::StrAppend(&story, after, " ", choice, ", ");
      if (choice == 0) rig.Stop();
      if (choice == 1) absl::SleepFor(absl::Microseconds(random() % 3000));
      if (choice >= 4 && !rig.ingester) rig.Start();
      if (choice == 5) EXPECT_OK(rig.Wait());
    };
    const std::string banner = seed % 2 == 0 ? std::string(seed % 3 * 400 + 400, '-') + "\n" : "";
    int steps = 1;
    const auto write = [&] {
      const int begin = std::exchange(steps, steps + 1 + random() % 20);
      rig.dir.Append("run/train.log", StepLines(begin, steps));
      interrupt("write");
    };
    rig.Start();
    for (int day = 1; day <= 4; ++day) {
      const auto old = [](int n) { return absl::StrCat("run/old/train.log-2026010", n); };
      rig.dir.Append("run/train.log", banner);
      write();
      write();
      const std::string text = rig.dir.Read("run/train.log");
      // In the banner or between steps, because such a rotation leaves an open slice open.
      size_t half = text.size() / 2;
      if (half > banner.size()) half = text.find("end\n", half) + 4;
      rig.dir.Write(old(day), text.substr(0, half));
      interrupt("begin the copy");
      rig.dir.Append(old(day), text.substr(half));
      interrupt("end the copy");
      rig.dir.Write("run/train.log", "");
      interrupt("truncate");
      if (day > 1) rig.Compress(old(day - 1));
    }
    if (!rig.ingester) rig.Start();
    EXPECT_EQ(absl::StrJoin(rig.StepsAfterWait(), " "), absl::StrJoin(ClosedSteps(1, steps), " "))
        << story;
  }
}

}  // namespace
}  // namespace tracectl
