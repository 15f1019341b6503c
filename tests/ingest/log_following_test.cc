#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/ingest/ingest_rig.h"
#include "tests/support/gzip.h"
#include "tests/support/process.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class LogFollowingTest : public testing::Test, public IngestRig {
 protected:
  // Without Wait(), which would hurry things along.
  bool ComesToHold(const std::vector<int>& steps) {
    return Eventually([&] { return Steps() == steps; });
  }
  void Append(absl::string_view text) { dir.Append("run/train.log", text); }
};

TEST_F(LogFollowingTest, ShowsLinesAsTheyComeWithOrWithoutInotify) {
  for (const bool inotify : {true, false}) {
    options.use_inotify = inotify;
    options.provisional_after = absl::InfiniteDuration();
    disk = std::make_shared<FaultyFileSystem>();
    Remove("run/new");
    Start();
    ASSERT_OK(Wait());
    dir.Append("run/new/train.log", StartLine(1) + EndLine(1).substr(0, 20));
    EXPECT_TRUE(ComesToHold({-1}));
    dir.Append("run/new/train.log", EndLine(1).substr(20));
    EXPECT_TRUE(ComesToHold({1}));
    EXPECT_NE(Sources().at(0).arrived_ns, 0);
    Stop();
  }
}

TEST_F(LogFollowingTest, ALastLineShowsButIsNotFinal) {
  options.provisional_after = absl::Milliseconds(10);
  Start();
  Append(StepLines(1, 2).substr(0, StepLines(1, 2).size() - 1));
  EXPECT_TRUE(ComesToHold({1}));
  Crash(FaultyFileSystem::Survivors::kAll);
  Start();
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1));
  Append("less loop\n");
  EXPECT_THAT(StepsAfterWait(), ElementsAre(-1));
}

TEST_F(LogFollowingTest, AQuietLogIsCompleteUntilItGrows) {
  options.complete_after = absl::Milliseconds(300);
  Append(StepLines(1, 2));
  Start();
  const auto comes_to_be = [&](SourceState state) {
    return Eventually([&] { return Sources().at(0).state == state; });
  };
  EXPECT_TRUE(comes_to_be(SourceState::kComplete));
  EXPECT_TRUE(Eventually([&] {
    Append("still here\n");
    return Sources().at(0).state == SourceState::kLive;
  }));
}

TEST_F(LogFollowingTest, ALogThatMatchesNothingYetIsFollowed) {
  Append("loading the model\n");
  Start();
  EXPECT_THAT(States(), ElementsAre("run/train.log: refused"));
  EXPECT_THAT(Sources().at(0).message, HasSubstr("tracectl rules test"));
  Append(StepLines(1, 2));
  EXPECT_THAT(States(), ElementsAre("run/train.log: live"));
}

TEST_F(LogFollowingTest, WaitsForNfsToFillAHole) {
  options.provisional_after = absl::Seconds(20);
  options.use_inotify = true;
  const std::string late = StepLines(2, 3);
  Append(StepLines(1, 2) + std::string(late.size(), '\0') + StepLines(3, 4));
  Start();
  EXPECT_TRUE(ComesToHold({1}));
  std::fstream(dir.Path("run/train.log")).seekp(StepLines(1, 2).size()) << late;
  EXPECT_TRUE(ComesToHold({1, 2, 3}));
}

TEST_F(LogFollowingTest, PassesOverNulsThatStay) {
  options.provisional_after = absl::Milliseconds(20);
  Append(StepLines(1, 2) + std::string(3 << 20, '\0') + StepLines(2, 3));
  Start();
  EXPECT_TRUE(ComesToHold({1, 2}));
}

TEST_F(LogFollowingTest, OrdersRotationsByTheirEvents) {
  // As `cp -r` leaves them: neither their times nor their names tell the order.
  dir.Write("run/train.log.1", EndLine(2) + StartLine(3));
  dir.Write("run/train.log.3.gz", Gzip(EndLine(1) + StartLine(2)));
  dir.Write("run/train.log.2", StartLine(1));
  Append(EndLine(3));
  Start();
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 4));
  EXPECT_THAT(States(), ElementsAre("run/train.log: live"));
}

TEST_F(LogFollowingTest, ARotatedFileNeedNotEndInANewline) {
  dir.Write("run/train.log.1", StepLines(1, 3).substr(0, StepLines(1, 3).size() - 1));
  Append(StepLines(3, 4));
  Start();
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 4));
}

TEST_F(LogFollowingTest, TheCopyMayLackTheLastLines) {
  Append(StepLines(1, 20));
  dir.Write("run/train.log.1", StepLines(1, 20));
  Append(StartLine(20));
  Start();
  ASSERT_OK(Wait());
  dir.Write("run/train.log", EndLine(20));
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 21));
  Compress("run/train.log.1");
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 21));
}

TEST_F(LogFollowingTest, ABannerDoesNotIdentifyAFile) {
  const std::string banner = "arguments: " + std::string(400, '-') + "\n";
  Append(banner);
  Start();
  ASSERT_OK(Wait());
  Stop();
  dir.Write("run/train.log.1", banner + StartLine(1));
  dir.Write("run/train.log", banner + EndLine(1));
  Start();
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1));
}

TEST_F(LogFollowingTest, EqualLogsOfTwoRanksStayApart) {
  Start();
  for (const char* name : {"rank0.log", "rank1.log", "workerlog.0", "workerlog.1"}) {
    dir.Write(absl::StrCat("run/", name), StepLines(1, 2));
    ASSERT_OK(Wait());
  }
  std::filesystem::create_hard_link(dir.Path("run/rank1.log"), dir.Path("run/rank2.log"));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1, 1, 1, 1, 1));
}

TEST_F(LogFollowingTest, AMovedLogIsNotReadAgain) {
  dir.Write("run/a/train.log.1", StepLines(1, 2));
  dir.Write("run/a/train.log", StartLine(2));
  Start();
  const uint64_t id = Sources().at(0).id;
  Rename("run/a", "run/b");
  dir.Append("run/b/train.log", EndLine(2));
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 3));
  EXPECT_THAT(States(), ElementsAre("run/b/train.log: live"));
  EXPECT_EQ(Sources().at(0).id, id);

  Stop();
  Rename("run/b/train.log", "run/b/first_try.log");  // Its rotation stays behind.
  dir.Append("run/b/first_try.log", StepLines(3, 4));
  dir.Write("run/b/train.log", StepLines(4, 5));
  Start();
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 5));
}

TEST_F(LogFollowingTest, RotationsMayLieInAnotherDirectory) {
  Start();
  for (int step = 1; step <= 3; ++step) {
    Append(StepLines(step, step + 1));
    ASSERT_OK(Wait());
    Stop();
    const std::string old = absl::StrCat("run/old/train.log.", step);
    Rename("run/train.log", old);
    if (step != 2) Compress(old);
    Start();
  }
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 4));
}

TEST_F(LogFollowingTest, ARotationMayBeFoundBeforeItsLog) {
  dir.Write("run/train.log.1", StartLine(1));
  Start();
  ASSERT_OK(Wait());
  Append(EndLine(1));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1));
  EXPECT_THAT(States(), ElementsAre("run/train.log: live"));
}

TEST_F(LogFollowingTest, ACutGzipIsPartial) {
  const std::string bytes = Gzip(StepLines(1, 3));
  dir.Write("run/train.log.gz", bytes.substr(0, bytes.size() - 4));
  Start();
  EXPECT_THAT(States(), ElementsAre("run/train.log.gz: partial"));
  dir.Append("run/train.log.gz", bytes.substr(bytes.size() - 4) + Gzip(StepLines(3, 4)));
  EXPECT_THAT(States(), ElementsAre("run/train.log.gz: live"));
  EXPECT_EQ(Steps(), ClosedSteps(1, 4));
}

TEST_F(LogFollowingTest, AGzipBombIsCutOff) {
  std::string bomb = Gzip(StepLines(1, 2));
  const std::string megabyte = GzipTightly(std::string(1 << 20, 'x'));
  for (int i = 0; i < 1000; ++i) bomb += megabyte;
  dir.Write("run/train.log.gz", bomb);
  Start();
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1));
  EXPECT_THAT(Sources().at(0).message, HasSubstr("expands more than"));
}

TEST_F(LogFollowingTest, ChangedRulesApplyToWhatIsOnDisk) {
  dir.Write("run/train.log.1", StartLine(1));
  Append(EndLine(1));
  Start();
  ASSERT_OK(Wait());
  dir.Write("rules.yaml", "trace: [");
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1));
  EXPECT_THAT(ingester->problems(), ElementsAre(HasSubstr("rules.yaml:")));

  dir.Write("rules.yaml", StepRules("iteration"));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1));
  EXPECT_EQ(Slices().at(0).name, "iteration");
  EXPECT_EQ(Slices().at(0).generation, 2);
  EXPECT_THAT(ingester->problems(), IsEmpty());
}

TEST_F(LogFollowingTest, ChangedRulesKeepWhatCannotBeReadAgain) {
  dir.Write("run/train.log.1", StepLines(1, 2));
  Append(StepLines(2, 3));
  Start();
  ASSERT_OK(Wait());
  Stop();
  Remove("run/train.log.1");
  dir.Write("rules.yaml", StepRules("iteration"));
  Append(StepLines(3, 4));
  Start();
  ASSERT_EQ(StepsAfterWait(), ClosedSteps(1, 4));
  EXPECT_EQ(Slices()[1].name, "step");
  EXPECT_EQ(Slices()[2].name, "iteration");
}

TEST_F(LogFollowingTest, ADamagedSegmentIsRebuiltWithTheSameIds) {
  Append(StepLines(1, 9000));
  dir.Write("run/a.json", StepTrace(9000, 18000));
  Start();
  ASSERT_OK(Wait());
  const std::vector<SeenSlice> before = Slices();
  Stop();
  int damaged = 0;
  for (auto [name, content] : disk->Contents()) {
    if (!absl::EndsWith(name, ".seg")) continue;
    content[100] ^= 1;
    disk->SetContent(name, content);
    ++damaged;
  }
  ASSERT_GE(damaged, 2);
  Start();
  Slices();
  ASSERT_OK(Wait());
  EXPECT_TRUE(Slices() == before);
  EXPECT_THAT(store->usage().problems, IsEmpty());
}

TEST_F(LogFollowingTest, AFullDiskPausesReading) {
  store_options.min_free_bytes = 1 << 20;
  store_options.commit_interval = absl::Milliseconds(10);
  Append(StepLines(1, 2));
  Start();
  ASSERT_OK(Wait());
  disk->SetCapacity(1 << 20);
  EXPECT_THAT(Wait().ToString(), HasSubstr("the disk is full"));
  Append(StepLines(2, 3));
  EXPECT_TRUE(Eventually([&] { return ingester->lag_bytes() == StepLines(2, 3).size(); }));
  EXPECT_THAT(Steps(), ElementsAre(1));
  disk->SetCapacity(1 << 30);
  EXPECT_TRUE(ComesToHold({1, 2}));
}

TEST_F(LogFollowingTest, WhatWasDroppedIsNotReadAgain) {
  Append(StepLines(1, 3));
  dir.Write("run/a.json", StepTrace(10, 12));
  Start();
  ASSERT_OK(Wait());
  EXPECT_EQ(ingester->Forget("nun").status().code(), absl::StatusCode::kNotFound);
  EXPECT_EQ(ingester->Forget("run").value(), 2);
  Crash();
  dir.Write("rules.yaml", StepRules("iteration"));
  Start();
  EXPECT_THAT(Sources(), IsEmpty());
  Append(StepLines(3, 4));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(3));
  EXPECT_EQ(dir.Read("run/train.log"), StepLines(1, 4));
}

}  // namespace
}  // namespace tracectl
