// The panels that lead from a name to its events, and from a kernel to its caller.
#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "clients/gui/state/keys.h"
#include "gmock/gmock.h"
#include "tests/gui/fixtures.h"
#include "tests/gui/test_screen.h"
#include "tests/support/temp_dir.h"

namespace tracectl::gui {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// As "gemm at 500", in microseconds.
std::string SelectedOn(TestScreen& screen) {
  const EventDetails* details = screen.workspace().selection().details();
  if (details == nullptr) return "nothing";
  const v1::Event& event = details->response.event();
  return absl::StrCat(event.label().name(), " at ", (event.start_ns() - kFixtureStartNs) / 1000);
}

class KernelWorkTest : public testing::Test {
 protected:
  void SelectFirst(const std::string& name) {
    screen.workspace().searcher().SetText(name);
    screen.Press(kKeyEnter);
    screen.workspace().searcher().SetText("");
    screen.Settle();
  }
  std::string selected() { return SelectedOn(screen); }

  const TempDir dir;
  TestScreen screen{{.files = {dir.Write("trace.json", FixtureModelTrace())}}};
};

TEST_F(KernelWorkTest, DetailsLeadFromAKernelUpItsStackDownToOtherKernelsAndBack) {
  SelectFirst("gemm");
  const TimeSpan at_gemm = screen.workspace().view().camera.view();
  EXPECT_THAT(screen.PanelText(),
              HasSubstr("Launched from show 2 library frames cudaLaunchKernel 10.0 us aten::mm 340 "
                        "us nn.Module: Linear_0 400 us train.py(7): run_step 490 us"));
  screen.Click("show 2 library frames");
  EXPECT_THAT(screen.PanelText(), HasSubstr("aten::mm 340 us <built-in function linear> 360 us"));

  screen.Click("aten::mm");
  EXPECT_EQ(selected(), "aten::mm at 50");
  EXPECT_THAT(screen.PanelText(),
              AllOf(HasSubstr("Launched 2 kernels, 150 us gemm 100 us relu 50.0 us"),
                    HasSubstr("Input Dims [[4,4]]")));
  screen.Press('z');
  screen.Click("relu");
  EXPECT_EQ(selected(), "relu at 900");

  screen.Click("Back");
  screen.Press(kKeyLeft, TestScreen::kAlt);
  EXPECT_EQ(selected(), "gemm at 500");
  EXPECT_EQ(screen.workspace().view().camera.view(), at_gemm);
  screen.Click("Forward");
  EXPECT_EQ(selected(), "aten::mm at 50");
  // As in a browser, a new choice drops what lay ahead.
  screen.Click("gemm");
  screen.Press(kKeyRight, TestScreen::kAlt);
  EXPECT_EQ(selected(), "gemm at 500");
}

TEST_F(KernelWorkTest, DetailsStepAmongTheInstancesOfAFoldedName) {
  SelectFirst("ProfilerStep");
  screen.Press('n');
  screen.Click("Next");
  EXPECT_EQ(selected(), "ProfilerStep#2 at 2000");
  screen.Press('n');
  EXPECT_THAT(screen.Text(), HasSubstr("This is the last of its name"));
  screen.Press('n', TestScreen::kShift);
  EXPECT_EQ(selected(), "ProfilerStep#1 at 1000");
}

TEST_F(KernelWorkTest, InstancesAreSortedAndSteppedThrough) {
  SelectFirst("gemm");
  screen.Press('i');
  EXPECT_THAT(screen.PanelText(),
              testing::ContainsRegex("3 instances.* 300 us .* 200 us .* 100 us "));
  EXPECT_THAT(screen.PanelText(), HasSubstr("3 of 3 instances"));
  screen.Click("Previous");
  screen.Press('n', TestScreen::kShift);
  EXPECT_EQ(selected(), "gemm at 1500");
  screen.Click("Next");
  EXPECT_EQ(selected(), "gemm at 2500");
  EXPECT_THAT(screen.PanelText(), HasSubstr("2 of 3 instances"));
  screen.Click("Start");
  screen.Press('n');
  EXPECT_EQ(selected(), "gemm at 500");
  screen.Click("Start");
  screen.Press('n');
  EXPECT_EQ(selected(), "gemm at 2500");
}

TEST_F(KernelWorkTest, StatsGroupByModuleAndByArgAndListAModulesInstances) {
  screen.Click("Stats");
  screen.Click("Part of a name");
  screen.Type("::mm");
  screen.Click("aten::mm");
  screen.Click("and by arg");
  screen.Click("Input Dims");
  EXPECT_THAT(screen.PanelText(),
              AllOf(HasSubstr("aten::mm cpu_op [[4,4]] 2 680 us"),
                    HasSubstr("aten::mm cpu_op [[8,8]] 1 340 us"), Not(HasSubstr("gemm"))));

  screen.workspace().view().follow_up = v1::StatsRequest();
  screen.Settle();
  screen.Click("By module");
  EXPECT_THAT(screen.PanelText(), HasSubstr("Linear python_function 3 1.20 ms"));
  screen.Click("Linear", ImGuiMouseButton_Right);
  screen.Click("List its instances");
  EXPECT_THAT(screen.PanelText(), HasSubstr("3 instances"));
}

TEST_F(KernelWorkTest, SummaryOpensItsStepsByStep) {
  screen.Click("Stats");
  screen.Click("gemm");
  screen.Click("Summary");
  screen.Click("Steps");
  EXPECT_THAT(screen.PanelText(),
              AllOf(HasSubstr("A step takes 1.00 ms"), HasSubstr("Step Count Total")));
}

TEST_F(KernelWorkTest, TheFlameGraphPutsKernelsUnderTheirCallersAndZooms) {
  screen.Click("Flame");
  EXPECT_THAT(screen.PanelText(), HasSubstr("ProfilerStep#* 750 us Linear 750 us aten::mm 750 us "
                                            "cudaLaunchKernel 750 us gemm 600 us relu 150 us"));
  EXPECT_NEAR(screen.Find("relu").min.x, 0.8 * 1280, 15);
  screen.Click("relu");
  EXPECT_THAT(screen.PanelText(), HasSubstr("cudaLaunchKernel 750 us relu 150 us"));
  screen.Click("Zoom out");
  screen.Click("All frames");
  EXPECT_THAT(screen.PanelText(), HasSubstr("train.py(7): run_step 750 us Linear"));
  screen.Click("Bottom up");
  EXPECT_THAT(screen.PanelText(), HasSubstr("gemm 600 us relu 150 us cudaLaunchKernel 600 us"));
  screen.Click("Bottom up");
  screen.Click("CPU time");
  EXPECT_THAT(screen.PanelText(),
              HasSubstr("ProfilerStep#* 3.00 ms train.py(7): run_step 1.47 ms"));
}

TEST_F(KernelWorkTest, AnAreaHasTheTotalsAndTheFlameGraphOfItsOwnTracks) {
  SelectFirst("gemm");
  const TrackNode* stream = screen.workspace().catalog().tree->FindTrack(
      screen.workspace().selection().spot()->track_key);
  screen.workspace().Measure(TimeSpan::Starting(kFixtureStartNs + 1'000'000, 2'000'000),
                             {stream->path});
  screen.Settle();
  EXPECT_THAT(screen.PanelText(),
              AllOf(HasSubstr("4 slices start in it"), HasSubstr("gemm kernel 2 500 us"),
                    HasSubstr("aten::mm 600 us"), Not(HasSubstr("cpu_op"))));
  screen.Press('i');
  EXPECT_THAT(screen.PanelText(),
              HasSubstr("2 instances In the measured 2.00 ms on " + stream->title));
}

TEST_F(KernelWorkTest, SqlRowsLeadToTheirEventsOrTheirTimes) {
  const auto run = [&](const std::string& query) {
    screen.Click(ImVec2(200, 690));
    screen.Press('a', TestScreen::kCtrl);
    screen.Type(query);
    screen.Press(kKeyEnter, TestScreen::kCtrl);
  };
  screen.Click("SQL");
  run("SELECT name, dur_ns, id FROM events WHERE cat = 'kernel' ORDER BY dur_ns DESC LIMIT 2");
  EXPECT_THAT(screen.PanelText(), HasSubstr("2 rows name dur_ns id gemm 300 us"));
  screen.Click("200 us");
  EXPECT_EQ(selected(), "gemm at 2500");

  run("SELECT start_ns, dur_ns FROM steps WHERE step = 1");
  screen.Click("1.00 ms");
  EXPECT_EQ(screen.workspace().view().camera.view().middle_ns(), kFixtureStartNs + 1'500'000);

  run("SELECT nmae FROM events");
  EXPECT_THAT(screen.PanelText(),
              AllOf(HasSubstr("no such column: nmae"), Not(HasSubstr("1 row"))));
}

TEST_F(KernelWorkTest, EachSqlExampleHasRows) {
  screen.Click("SQL");
  for (const auto& [example, rows] : {std::pair("The longest slices", "30 rows"),
                                      {"Kernels by total time", "gemm 3 600 us 300 us"},
                                      {"Operators by", "aten::mm 350 us"},
                                      {"The slowest steps", "3 rows"},
                                      {"Every column", "30 rows"}}) {
    screen.Click("Examples");
    screen.Click(example);
    EXPECT_THAT(screen.PanelText(), HasSubstr(rows));
  }
}

// Rank 1 loads data until 900 us, and so comes late to an all-reduce that ends at 1,100 us.
std::string LateRankTrace(int rank) {
  return absl::Substitute(R"({"baseTimeNanoseconds":$0,"distributedInfo":{"rank":$1},"traceEvents":[
{"ph":"X","cat":"user_annotation","name":"data_load","pid":1,"tid":1,"ts":10,"dur":$2},
{"ph":"X","cat":"cpu_op","name":"aten::empty","pid":1,"tid":1,"ts":1200,"dur":20},
{"ph":"i","name":"[memory]","pid":1,"tid":1,"ts":1210,
 "args":{"Device Type":1,"Device Id":$1,"Addr":8,"Bytes":$5,"Total Allocated":$5}},
{"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":0,"dur":10},
{"ph":"X","cat":"kernel","name":"ncclDevKernel_Generic","pid":0,"tid":7,"ts":$3,"dur":$4,"args":
 {"Collective name":"allreduce","In msg nelems":250000,"dtype":"Float","Process Group Name":"0","Group size":2}}]})",
                          kFixtureStartNs, rank, rank == 1 ? 890 : 90, rank == 1 ? 900 : 100,
                          rank == 1 ? 200 : 1000, rank == 1 ? 3'000'000 : 7'000'000);
}

TEST(GpuPanelsTest, CollectivesMemoryAndIdleTimeHaveRowsThatLeadToTheTimeline) {
  const TempDir dir;
  for (const int rank : {0, 1}) dir.Write(absl::StrCat("rank", rank, ".json"), LateRankTrace(rank));
  TestScreen screen({.files = {dir.path()}});
  screen.Click("Collectives");
  EXPECT_THAT(screen.PanelText(),
              HasSubstr("all_reduce 0 2 1.00 MB 2 1.20 ms 1.20 ms 800 us 400 us rank 1"));
  screen.Click("all_reduce");
  EXPECT_EQ(screen.workspace().view().camera.view().middle_ns(), kFixtureStartNs + 600'000);
  screen.Click("rank");
  EXPECT_THAT(screen.PanelText(), HasSubstr("1 all_reduce 0 2 1.00 MB 1 200 us"));

  screen.Click("Memory");
  EXPECT_THAT(screen.PanelText(), HasSubstr("7.00 MB 100.0% aten::empty"));
  screen.Click("GPU 1");
  EXPECT_THAT(screen.PanelText(), HasSubstr("3.00 MB 100.0% aten::empty"));
  EXPECT_THAT(SelectedOn(screen), HasSubstr("at 1210"));

  screen.Click("Breakdown");
  EXPECT_THAT(screen.PanelText(),
              testing::ContainsRegex("800 us [0-9.]+% .*waiting for other ranks"));
  screen.Click("- inside collectives");
  EXPECT_TRUE(screen.workspace().view().camera.view().Contains(
      TimeSpan::Starting(kFixtureStartNs + 100'000, 800'000)));
}

TEST(InstancesTest, OfAFileWithNoDateCountFromItsOwnOrigin) {
  const TempDir dir;
  dir.Write("dated.json", FixtureTrace());
  dir.Write("undated.json", R"([{"ph":"X","name":"early","pid":1,"tid":1,"ts":5,"dur":1}])");
  TestScreen screen({.files = {dir.path()}, .panel = "Stats"});
  screen.Click("early", ImGuiMouseButton_Right);
  screen.Click("List its instances");
  EXPECT_THAT(screen.PanelText(), HasSubstr("5us, own clock 1.00 us"));
}

TEST(InstancesTest, ComeInPagesAsTheListIsScrolled) {
  constexpr int kCount = 1300;
  std::string json =
      absl::StrCat(R"({"baseTimeNanoseconds":)", kFixtureStartNs, R"(,"traceEvents":[)");
  for (int i = 0; i < kCount; ++i) {
    // The lengths are 1 to kCount, shuffled.
    absl::SubstituteAndAppend(&json, R"($0{"ph":"X","name":"op","pid":1,"tid":1,"ts":$1,"dur":$2})",
                              i > 0 ? "," : "", i * 2000, i * 7 % kCount + 1);
  }
  const TempDir dir;
  TestScreen screen({.files = {dir.Write("trace.json", json + "]}")}, .search = "op"});
  screen.Press(kKeyEnter);
  screen.Press('i');
  EXPECT_THAT(screen.PanelText(), AllOf(HasSubstr("1,300 instances"), HasSubstr("1.30 ms")));
  const ImVec2 in_list(screen.Find("Duration").min.x, 680);
  for (int page = 0; page < 3; ++page) screen.Wheel(in_list, -1000);
  screen.Click("2.00 us");
  screen.Press('n');
  EXPECT_THAT(screen.PanelText(), HasSubstr("1,300 of 1,300 instances"));
  EXPECT_EQ(SelectedOn(screen), "op at 0");
}

}  // namespace
}  // namespace tracectl::gui
