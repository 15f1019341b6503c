#include <string>
#include <utility>

#include "clients/gui/panels/heat_map.h"
#include "clients/gui/state/keys.h"
#include "gmock/gmock.h"
#include "tests/gui/fixtures.h"
#include "tests/gui/test_screen.h"
#include "tests/support/temp_dir.h"

namespace tracectl::gui {
namespace {

using testing::HasSubstr;

TEST(HeatMapTest, OneSlowRankAmongHundredsStaysVisibleAndClickable) {
  v1::HeatMap map;
  map.add_steps(0);
  map.add_steps(1);
  for (int rank = 0; rank < 512; ++rank) {
    v1::HeatMap::Line& line = *map.add_lines();
    for (int step = 0; step < 2; ++step) {
      line.add_delays_ns(rank == 301 && step == 1 ? 50 : 0);
      line.add_starts_ns(1000 * rank + step);
      line.add_durs_ns(1);
    }
  }
  const auto rows = FitHeatMap(map, 64);
  ASSERT_EQ(rows.size(), 64U);
  const HeatCell cell = rows[301 / 8][1];
  EXPECT_EQ(cell, (HeatCell{301, 1}));
  EXPECT_EQ(SpotOfCell(map, cell).start_ns(), 301'001);
  EXPECT_EQ(FitHeatMap(map, 1000).size(), 512U);
}

TEST(AnalysisPanelsTest, ShowWhatTracesHold) {
  const TempDir dir;
  dir.Write("a.json", FixtureTrace("gemm"));
  dir.Write("b.json", FixtureTrace("ncclKernel_AllReduce", kFixtureStartNs + 1'000'000'000));
  TestScreen screen({.files = {dir.path()}});
  for (const auto& [tab, text] : {std::pair("Summary", "6.00 ms under 2 names"),
                                  {"Stats", "gemm kernel 10 3.00 ms 3.00 ms 300 us"},
                                  {"Breakdown", "Why GPUs waited"},
                                  {"Diff", "gemm kernel -3.00 ms gone"},
                                  {"Stalls", "none is a log"},
                                  {"Files", "b.json"}}) {
    EXPECT_THAT(screen.Text(), Not(HasSubstr(text)));
    screen.Click(tab);
    EXPECT_THAT(screen.Text(), HasSubstr(text));
    screen.Press(kKeyEscape);
  }
  screen.Click("Breakdown");
  screen.Click("By GPU");
  EXPECT_THAT(screen.PanelText(), HasSubstr("9.30 ms 6.30 ms 67.7% 3.00 ms 0 ns"));
}

TEST(AnalysisPanelsTest, NameTheSlowAndTheStuckRank) {
  const TempDir dir;
  TestScreen screen(SlowThenHungJob(dir));
  screen.Click("Stragglers");
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("Rank 2"), HasSubstr("data_load 10.0 s 500 ms 20")));
  screen.Click("Stalls");
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("yes 40 data_load"), HasSubstr("no 40 all_reduce"),
                                   HasSubstr("rank 2 data_load begins 40")));
}

}  // namespace
}  // namespace tracectl::gui
