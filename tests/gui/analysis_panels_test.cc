#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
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

// Four ranks take a step a second. Rank 2 is slow to load from step 20 on, and hangs in step 40.
std::string SlowThenHungLog(int rank) {
  std::string log;
  absl::Time time = absl::FromUnixNanos(kFixtureStartNs);
  const auto line = [&](int after_ms, absl::string_view words, int step) {
    time += absl::Milliseconds(after_ms);
    absl::StrAppend(&log, absl::FormatTime("%Y-%m-%d %H:%M:%E3S", time, absl::UTCTimeZone()),
                    " rank ", rank, " ", words, " ", step, "\n");
  };
  for (int step = 0; step <= 40; ++step) {
    const int delay_ms = step >= 20 ? 500 : 0;
    line(1, "data_load begins", step);
    if (step == 40 && rank == 2) break;
    line(100 + (rank == 2 ? delay_ms : 0), "data_load ends", step);
    line(1, "all_reduce begins", step);
    if (step < 40) line(900 + (rank == 2 ? 0 : delay_ms), "all_reduce ends", step);
  }
  return log;
}

constexpr char kSlowThenHungRules[] = R"(rules:
  - {match: '(?P<phase>\w+) begins (?P<step>\d+)', begin: '{phase}', args: [step]}
  - {match: '(?P<phase>\w+) ends', end: '{phase}'}
)";

TEST(AnalysisPanelsTest, ShowWhatTracesHold) {
  const TempDir dir;
  dir.Write("a.json", FixtureTrace("gemm"));
  dir.Write("b.json", FixtureTrace("ncclKernel_AllReduce", kFixtureStartNs + 1'000'000'000));
  TestScreen screen({.files = {dir.path()}});
  for (const auto& [tab, text] : {std::pair("Summary", "6.00 ms under 2 names"),
                                  {"Stats", "gemm kernel 10 3.00 ms 3.00 ms 300 us"},
                                  {"Breakdown", "Why GPUs waited"},
                                  {"Diff", "gemm kernel -3.00 ms gone"},
                                  {"Stalls", "No stall: there are no logs"},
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
  for (int rank = 0; rank < 4; ++rank)
    dir.Write(absl::StrCat("logs/rank", rank, ".log"), SlowThenHungLog(rank));
  TestScreen screen({.files = {dir.Path("logs")},
                     .connection = {.rules_file = dir.Write("rules.yaml", kSlowThenHungRules)}});
  screen.Click("Stragglers");
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("Rank 2"), HasSubstr("data_load 10.0 s 500 ms 20")));
  screen.Click("Stalls");
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("yes 40 data_load"), HasSubstr("no 40 all_reduce"),
                                   HasSubstr("rank 2 data_load begins 40")));
}

}  // namespace
}  // namespace tracectl::gui
