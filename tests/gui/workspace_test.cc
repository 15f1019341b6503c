// The whole client but for its pixels, against a real daemon.
#include "clients/gui/control/workspace.h"

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/gui/fixtures.h"
#include "tests/support/process.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_daemon.h"

namespace tracectl::gui {
namespace {

constexpr int64_t kMicroNs = 1000;
constexpr int64_t kSecNs = 1'000'000'000;

class WorkspaceTest : public testing::Test {
 protected:
  // Watches each directory in runs/.
  void Open(ViewOptions options = {}) {
    daemon_.emplace(Arguments{"--watch", dir_.Path("runs/*"), "--rules",
                              dir_.Write("rules.yaml", FixtureRules())});
    options.connection.server = daemon_->address();
    workspace_.emplace(options, Session::Updates::kFollow, &clock_, [] {});
    ASSERT_TRUE(RunUntil([&] { return workspace_->session().loaded(); }));
  }

  void RunFrame() {
    clock_.StartFrame();
    workspace_->Update();
    workspace_->Arrange(1000, 600);
  }

  bool RunUntil(absl::FunctionRef<bool()> holds) {
    return Eventually([&] {
      RunFrame();
      return holds();
    });
  }

  // How many events called `name` the view draws.
  int Drawn(const std::string& name) {
    const TimeAxis axis(camera().view(), 0, 1000);
    int count = 0;
    std::vector<Box> boxes;
    for (const Row& row : workspace_->rows().scrolling.rows) {
      for (uint32_t lane = 0; lane < row.lanes; ++lane) {
        LayOutBoxes(workspace_->ContentOf(*row.node, lane), axis, &boxes);
        for (const Box& box : boxes)
          count += box.name->full == name ? static_cast<int>(box.count) : 0;
      }
    }
    return count;
  }

  bool Draws(const std::string& name, int count) {
    return RunUntil([&] { return !camera().moving() && Drawn(name) == count; });
  }

  bool Selects(const std::string& name, int64_t offset_us) {
    return RunUntil([&] {
      const EventDetails* details = workspace_->selection().details();
      return details != nullptr && details->response.event().label().name() == name &&
             details->response.event().start_ns() == kFixtureStartNs + offset_us * kMicroNs;
    });
  }

  Camera& camera() { return workspace_->view().camera; }

  TempDir dir_;
  std::optional<TestDaemon> daemon_;
  FrameClock clock_;
  std::optional<Workspace> workspace_;
};

TEST_F(WorkspaceTest, SearchStepsBothWaysAndArrowsLeadToTheKernelAndBack) {
  dir_.Write("runs/a/trace.json", FixtureTrace());
  Open({.search = "CUDA_runtime"});

  Searcher& searcher = workspace_->searcher();
  searcher.Step(1);
  searcher.Step(1);
  ASSERT_TRUE(Selects("launch", 1200));
  EXPECT_EQ(searcher.position(), 2U);
  EXPECT_TRUE(RunUntil([&] { return searcher.total() == 10U; }));
  searcher.Step(-1);
  searcher.Step(-1);
  ASSERT_TRUE(Selects("launch", 9200));
  EXPECT_EQ(searcher.position(), 10U);

  workspace_->view().tracks.SetDevice(v1::DEVICE_CPU);
  workspace_->FollowFlow(1);
  ASSERT_TRUE(Selects("gemm", 9600));
  EXPECT_TRUE(Draws("gemm", 10));
  workspace_->FollowFlow(-1);
  EXPECT_TRUE(Selects("launch", 9200));
}

TEST_F(WorkspaceTest, CountsWhatIsNotDrawnByItsReason) {
  dir_.Write("runs/a/trace.json", FixtureTrace());
  dir_.Write("runs/a/undated.json", R"([{"ph":"X","name":"a","pid":1,"tid":1,"ts":5,"dur":1},
                                        {"ph":"X","name":"a","pid":1,"tid":1,"ts":7,"dur":1}])");
  Open();
  EXPECT_THAT(workspace_->catalog().not_drawn,
              testing::UnorderedElementsAre(testing::Pair(testing::HasSubstr("begin"), 1),
                                            testing::Pair(testing::HasSubstr("far from"), 2)));
}

TEST_F(WorkspaceTest, AReplacedTraceIsReloadedInTheSameView) {
  const std::string path = dir_.Write("runs/a/trace.json", FixtureTrace());
  Open();
  camera().Show(TimeSpan::Starting(kFixtureStartNs + 2000 * kMicroNs, 3000 * kMicroNs));
  ASSERT_TRUE(Draws("gemm", 3));
  std::filesystem::rename(
      dir_.Write("new.json", FixtureTrace("conv", kFixtureStartNs + 99 * kSecNs)), path);
  EXPECT_TRUE(Draws("conv", 3));
  EXPECT_EQ(camera().view().begin_ns, kFixtureStartNs + 99 * kSecNs + 2000 * kMicroNs);
}

TEST_F(WorkspaceTest, ASelectedEventGoesWithItsFileAndLeavesNoError) {
  const std::string path = dir_.Write("runs/a/trace.json", FixtureTrace());
  Open({.search = "gemm"});
  workspace_->searcher().Step(1);
  ASSERT_TRUE(Selects("gemm", 600));
  std::filesystem::rename(dir_.Write("new.json", FixtureTrace("conv")), path);
  EXPECT_TRUE(RunUntil([&] { return workspace_->selection().empty(); }));
  EXPECT_EQ(workspace_->selection().status(), absl::OkStatus());
}

TEST_F(WorkspaceTest, FollowsALogAndThenANewRun) {
  dir_.Write("runs/a/train.log", FixtureLog(0, 5));
  Open();
  ASSERT_TRUE(Draws("work", 5));
  EXPECT_EQ(camera().mode(), Camera::Mode::kFollow);
  dir_.Append("runs/a/train.log", FixtureLog(5, 12));
  ASSERT_TRUE(Draws("work", 12));
  dir_.Write("runs/b/train.log", FixtureLog(1000, 1003));
  ASSERT_TRUE(Draws("work", 3));
  EXPECT_THAT(workspace_->filter().runs(), testing::ElementsAre(testing::EndsWith("b")));
  EXPECT_EQ(camera().mode(), Camera::Mode::kFollow);
}

TEST_F(WorkspaceTest, KeepsThePictureWhileTheDaemonIsLostAndThenCatchesUp) {
  dir_.Write("runs/a/train.log", FixtureLog(0, 5));
  Open();
  ASSERT_TRUE(Draws("work", 5));
  daemon_->Kill();
  ASSERT_TRUE(RunUntil([&] { return workspace_->session().reconnecting(); }));
  EXPECT_EQ(Drawn("work"), 5);
  dir_.Append("runs/a/train.log", FixtureLog(5, 8));
  daemon_->Start();
  EXPECT_TRUE(Draws("work", 8));
  EXPECT_EQ(workspace_->session().status(), absl::OkStatus());
}

TEST_F(WorkspaceTest, ZoomsOnWhatItHasWhileTheDaemonIsFrozen) {
  dir_.Write("runs/a/trace.json", FixtureTrace());
  Open();
  ASSERT_TRUE(Draws("gemm", 10));
  daemon_->process().Signal(SIGSTOP);
  camera().Show(TimeSpan::Starting(kFixtureStartNs + 4700 * kMicroNs, 10 * kMicroNs));
  EXPECT_TRUE(Draws("gemm", 1));
  EXPECT_FALSE(workspace_->tiles().complete());
  // Closing cancels the calls that would never end.
  workspace_.reset();
}

TEST_F(WorkspaceTest, AsksForNoFrameOnceAllHasArrived) {
  dir_.Write("runs/a/trace.json", FixtureTrace());
  Open();
  ASSERT_TRUE(Draws("gemm", 10));
  EXPECT_TRUE(RunUntil([&] { return clock_.due() == absl::InfiniteDuration(); }));
}

TEST_F(WorkspaceTest, AShiftedRankIsDrawnAndRevealedAtItsShiftedTime) {
  dir_.Write("runs/a/rank3.log", FixtureLog(0, 5));
  Open();
  workspace_->view().rank_shifts[3] = 100 * kSecNs;
  camera().Show(TimeSpan::Starting(kFixtureStartNs + 100 * kSecNs, 2 * kSecNs - 1));
  EXPECT_TRUE(Draws("work", 2));
  v1::Spot spot;
  spot.set_start_ns(kFixtureStartNs + 4 * kSecNs);
  spot.set_dur_ns(kSecNs / 10);
  workspace_->ShowSpot(spot, 3);
  EXPECT_TRUE(Draws("work", 1));
}

}  // namespace
}  // namespace tracectl::gui
