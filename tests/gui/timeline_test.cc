// What the timeline shows when it opens, and where its strips, menu and links lead.
#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/gui/draw/theme.h"
#include "clients/gui/state/counter_text.h"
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

constexpr int64_t kMilliNs = 1'000'000;

const TimeSpan& ViewOf(TestScreen& screen) { return screen.workspace().view().camera.view(); }

// The point of the screen at `time_ns`, in the line of the text `beside`.
ImVec2 PointAt(TestScreen& screen, int64_t time_ns, absl::string_view beside) {
  return {TimeAxis(ViewOf(screen), 250, 1018).X(time_ns), screen.Find(beside).min.y + 8};
}

// The y of each phrase that is exactly `text`.
std::vector<float> LinesOf(const TestScreen& screen, absl::string_view text) {
  std::vector<float> lines;
  for (const DrawnPhrase& phrase : screen.Phrases()) {
    if (phrase.text == text) lines.push_back(phrase.min.y);
  }
  return lines;
}

TEST(TimelineTest, OpensOnAHangWithItsCulpritInViewAndMarked) {
  const TempDir dir;
  TestScreen screen(SlowThenHungJob(dir, 40));
  EXPECT_THAT(screen.Text(), HasSubstr("Stalled at step 40. Suspect rank 38 (data_load)"));
  const float culprit_y = screen.Find("data_load, not ended").min.y;
  EXPECT_THAT(LinesOf(screen, "rank 38"), testing::ElementsAre(testing::FloatNear(culprit_y, 4)));
  EXPECT_THAT(LinesOf(screen, "stuck"), testing::Contains(testing::FloatNear(culprit_y, 4)));
  EXPECT_GT(LinesOf(screen, "all_reduce, not ended").size(), 10U);

  screen.Press('g');
  EXPECT_EQ(screen.Find("38").color, CurrentTheme().canvas);
  EXPECT_EQ(screen.Find("37").color, CurrentTheme().text);
  screen.Press(kKeyEscape);

  screen.Click("Show why");
  EXPECT_THAT(screen.Text(),
              AllOf(HasSubstr("rank 38: data_load"), HasSubstr("ranks 0-37,39: all_reduce")));
  EXPECT_THAT(screen.Text(), HasSubstr("data_load, not ended"));
  EXPECT_LT(ViewOf(screen).length_ns(), 15'000 * kMilliNs);
}

TEST(TimelineTest, WhereItSlowedHasTheCulpritAndTheStepsAround) {
  const TempDir dir;
  TestScreen screen(SlowThenHungJob(dir, 8, /*hangs=*/false));
  EXPECT_THAT(screen.Text(), HasSubstr("Rank 6 holds the others back in data_load"));
  screen.Click("Show why");
  EXPECT_THAT(screen.Text(), HasSubstr("How late each rank was in each step"));
  EXPECT_EQ(screen.Find("rank 6").color, CurrentTheme().warning);
  screen.Press('f');
  screen.Press(kKeyHome);
  screen.Click("Stragglers");
  screen.Click("Show where it slowed");
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("rank 6"), HasSubstr("1.00 s 1.50 s")));
  const Row* row =
      screen.workspace().rows().scrolling.Find(screen.workspace().catalog().tree->FindRank(6));
  const Scroller& scroll = screen.workspace().view().scroll;
  EXPECT_THAT(row->y - scroll.position(), AllOf(testing::Ge(0), testing::Lt(scroll.pane() - 40)));
}

TEST(TimelineTest, ACrashShowsTheStepsBeforeTheFirstStampAndItsTraceback) {
  std::string log;
  for (int step = 0; step < 12; ++step) {
    absl::StrAppend(&log, "iter ", step, ": loss 3.", 99 - step, ", time 500.00ms, mfu 1.00%\n");
  }
  const TempDir dir;
  TestScreen screen(
      {.files = {dir.Write("train.log", log + R"([rank1]: Traceback (most recent call last):
[rank1]:   File "/job/训练.py", line 61, in main
[rank1]:     step()
[rank1]:   File "/usr/lib/python3/site-packages/torch/a.py", line 5, in outer
[rank1]:     inner()
[rank1]:   File "/usr/lib/python3/site-packages/torch/b.py", line 7, in inner
[rank1]:     raise ValueError("bad batch")
[rank1]: ValueError: bad batch
2024-04-01 09:44:06,000 E 1 worker failed (exitcode: 1) local_rank: 1 (pid: 7) of binary: python
)")}});
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("median 500 ms"), HasSubstr("step step step"),
                                   Not(HasSubstr("not drawn"))));
  screen.Click("Show why");
  EXPECT_THAT(screen.Text(),
              AllOf(HasSubstr("train.log:20"), HasSubstr(R"("/job/训练.py", line 61, in main)"),
                    Not(HasSubstr("a.py"))));
  screen.Click("Show all frames");
  EXPECT_THAT(screen.Text(), HasSubstr("line 5, in outer"));
}

TEST(TimelineTest, TheStripsGiveStepsAndLoadAndLeadToAStep) {
  const TempDir dir;
  TestScreen screen({.files = {dir.Write("trace.json", FixtureTrace())}});
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("median 1.00 ms"), HasSubstr("32% busy")));
  EXPECT_LT(screen.Find("thread 7").min.y, screen.Find("前向").min.y);
  const ImVec2 bar = PointAt(screen, kFixtureStartNs + 7 * kMilliNs + kMilliNs / 2, "Step time");
  screen.Hover(bar);
  EXPECT_THAT(screen.Text(), HasSubstr("Step 7 took 1.00 ms"));
  screen.Click(bar);
  EXPECT_EQ(ViewOf(screen),
            TimeSpan::Starting(kFixtureStartNs + 7 * kMilliNs, kMilliNs).Padded(0.1));
}

TEST(TimelineTest, TracesFromDifferentDaysShareAStartAndAnAreaTotalsItsOwn) {
  const TempDir dir;
  dir.Write("z.json", FixtureTrace("mm"));
  dir.Write("a.json", FixtureTrace("fc", kFixtureStartNs + 3 * 86'400'000 * kMilliNs));
  TestScreen screen({.files = {dir.path()}}, {1280, 900});
  EXPECT_THAT(screen.Text(), HasSubstr("2 recordings, made 3d 00h apart"));
  EXPECT_LT(screen.Find("mm").min.y, screen.Find("fc").min.y);
  EXPECT_NEAR(screen.Find("mm").min.x, screen.Find("fc").min.x, 10);
  screen.Drag(PointAt(screen, kFixtureStartNs + 2 * kMilliNs, "fc"),
              PointAt(screen, kFixtureStartNs + 5 * kMilliNs, "fc"), TestScreen::kShift);
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("fc kernel 3 900 us"), Not(HasSubstr("cpu_op"))));
  screen.Click("Use real times");
  EXPECT_GT(ViewOf(screen).length_ns(), 3 * 86'400'000 * kMilliNs);
}

TEST(TimelineTest, ASearchMarksTheMinimapAndLeavesTheRestReadable) {
  const TempDir dir;
  std::string trace = FixtureTrace();
  trace.insert(trace.size() - 2, R"(,{"ph":"X","name":"rare","pid":1,"tid":2,"ts":7500,"dur":9})");
  TestScreen screen({.files = {dir.Write("trace.json", trace)}, .search = "rare"});
  EXPECT_EQ(screen.Find("前向").color, CurrentTheme().text);
  // Marks are all that the minimap draws in the colour of text.
  std::vector<float> marks;
  for (const ImDrawVert& vertex : ImGui::GetDrawData()->CmdLists[0]->VtxBuffer) {
    const bool in_minimap = vertex.pos.x > 250 && vertex.pos.y > 46 && vertex.pos.y < 85;
    if (in_minimap && vertex.col == CurrentTheme().text) marks.push_back(vertex.pos.x);
  }
  const float x = PointAt(screen, kFixtureStartNs + 7500'000, "thread 7").x;
  EXPECT_THAT(marks, AllOf(testing::SizeIs(4), testing::Each(testing::FloatNear(x, 3))));
}

TEST(TimelineTest, ACounterHasUnitsAndAPeakAndItsTooltipLeavesItInSight) {
  std::string trace = "[";
  for (int i = 0; i < 5000; ++i) {
    absl::StrAppendFormat(
        &trace, R"({"ph":"C","name":"heap","pid":1,"ts":%d,"args":{"bytes":%d,"pools":4}},)", i * i,
        i == 77 ? 9'000'000 : 1'000'000 + i);
  }
  const TempDir dir;
  TestScreen screen({.files = {dir.Write("trace.json", trace)}});
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("1.00 MB to 9.00 MB"), HasSubstr("constant"),
                                   Not(HasSubstr("pools"))));
  const DrawnPhrase scale = screen.Find("1.00 MB to");
  screen.Hover({700, scale.min.y - 10});
  EXPECT_GT(screen.Find("heap bytes").min.y, scale.max.y);
  screen.Click("peak");
  const EventDetails* details = screen.workspace().selection().details();
  ASSERT_NE(details, nullptr);
  EXPECT_EQ(details->response.event().value(), 9'000'000);
}

TEST(TimelineTest, UnitsFollowTheName) {
  for (const auto& [name, value, text] : {std::tuple("GPU 0 reserved", 1.5e9, "1.50 GB"),
                                          {"CPU allocated", 512, "512 B"},
                                          {"memory_mb/max allocated", 4382.5, "4382.5 MB"},
                                          {"timer_ms/optimizer", 2.25, "2.25 ms"},
                                          {"read_bytes_per_s", 2e6, "2.00 MB/s"},
                                          {"tokens_per_second", 3e6, "3M/s"},
                                          {"kv_cache_percent", 40, "40%"},
                                          {"blocks allocated", 7, "7"},
                                          {"", 7, "7"}}) {
    EXPECT_EQ(CounterText(name, value), text);
  }
}

TEST(TimelineTest, TheMenuActsOnTheEventAndTheRowThatWereClicked) {
  const TempDir dir;
  TestScreen screen({.files = {dir.Write("trace.json", FixtureTrace())}});
  const ImVec2 kernel = PointAt(screen, kFixtureStartNs + 3750'000, "thread 7");
  screen.Click(kernel, ImGuiMouseButton_Right);
  screen.Click("Highlight this name");
  EXPECT_THAT(screen.Text(), HasSubstr("10 hits"));
  screen.Click(kernel, ImGuiMouseButton_Right);
  screen.Click("Zoom to it");
  EXPECT_EQ(ViewOf(screen), TimeSpan::Starting(kFixtureStartNs + 3600'000, 300'000).Padded(0.1));
  screen.Click("thread 1", ImGuiMouseButton_Right);
  EXPECT_THAT(screen.Text(), Not(HasSubstr("Zoom to it")));
  screen.Click("Pin to the top");
  EXPECT_LT(screen.Find("thread 1").min.y, screen.Find("thread 7").min.y);
}

TEST(TimelineTest, TheCopiedViewHasItsPanelFoldsAndScrollPosition) {
  const TempDir dir;
  ViewOptions copied;
  std::string text;
  {
    TestScreen screen(SlowThenHungJob(dir, 40));
    screen.Press('e');
    screen.Press(kKeyHome);
    screen.Press(kKeyPageDown);
    screen.Click("rank 15");
    screen.Click("Stalls");
    copied = screen.workspace().CurrentOptions();
    text = screen.Text();
  }
  EXPECT_THAT(ViewCommand(copied),
              testing::ContainsRegex("--expand --fold 'rank 15' --scroll [0-9]+ --panel stalls"));
  EXPECT_EQ(TestScreen(copied).Text(), text);
}

TEST(TimelineTest, CountsRanksThatPrintedNoEvent) {
  const TempDir dir;
  TestScreen screen({.files = {dir.Write("train.log", R"(0: step 1 loss 3.5
1: warming up
2: warming up
0: step 2 loss 3.4
0: step 3 loss 3.3
)")}});
  EXPECT_THAT(screen.Text(), HasSubstr("from 1 of 3 ranks"));
}

}  // namespace
}  // namespace tracectl::gui
