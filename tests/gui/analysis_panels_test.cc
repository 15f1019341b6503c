#include <string>

#include "clients/gui/panels/heat_map.h"
#include "gtest/gtest.h"
#include "tests/gui/fixtures.h"
#include "tests/support/process.h"
#include "tests/support/temp_dir.h"

namespace tracectl::gui {
namespace {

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

TEST(AnalysisPanelsTest, FollowTheEventsThatTheyAreAbout) {
  const TempDir dir;
  const std::string trace = dir.Write("a.json", FixtureTrace());
  const auto picture = [&](const std::string& panel, const std::string& kernel) {
    const std::string other = dir.Write("b.json", FixtureTrace(kernel));
    // No kernel runs in the range that the timeline shows.
    const Finished finished =
        RunProgram({BuiltProgram("tracectl-gui"), trace, other, "--size", "900x600", "--range",
                    "0s..50us", "--panel", panel, "--screenshot", dir.Path("panel.png")});
    EXPECT_EQ(finished.exit_code, 0) << finished;
    return dir.Read("panel.png");
  };
  for (const char* panel : {"summary", "stats", "breakdown", "diff"}) {
    EXPECT_TRUE(picture(panel, "gemm") != picture(panel, "ncclKernel_AllReduce")) << panel;
  }
  EXPECT_TRUE(picture("stalls", "gemm") == picture("stalls", "ncclKernel_AllReduce"));
}

}  // namespace
}  // namespace tracectl::gui
