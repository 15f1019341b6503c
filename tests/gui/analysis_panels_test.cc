#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "clients/gui/app/app.h"
#include "clients/gui/panels/heat_map.h"
#include "gmock/gmock.h"
#include "tests/gui/fixtures.h"
#include "tests/support/process.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_daemon.h"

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

// The text of the last frame, read back from the glyphs that it draws. Spaces draw nothing.
std::string DrawnText() {
  absl::flat_hash_map<float, unsigned> characters;  // By their row in the atlas.
  for (const ImFont* font : ImGui::GetIO().Fonts->Fonts) {
    for (const ImFontGlyph& glyph : font->Glyphs) {
      if (glyph.U0 == 0 && glyph.Visible && glyph.Codepoint < 128)
        characters[glyph.V0] = glyph.Codepoint;
    }
  }
  std::string text;
  const ImDrawData& frame = *ImGui::GetDrawData();
  for (const ImDrawList* list : std::span(frame.CmdLists, frame.CmdListsCount)) {
    for (int i = 0; i + 1 < list->VtxBuffer.Size; ++i) {
      // A glyph's vertices start with its top left and top right corners.
      const ImVec2 left = list->VtxBuffer[i].uv;
      const ImVec2 right = list->VtxBuffer[i + 1].uv;
      if (left.x == 0 && right.x > 1 && left.y == right.y && characters.contains(left.y))
        text += static_cast<char>(characters[left.y]);
    }
  }
  return text;
}

auto Shows(absl::string_view text) {
  return testing::HasSubstr(absl::StrReplaceAll(text, {{" ", ""}}));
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

class AnalysisPanelsTest : public testing::Test {
 protected:
  void Open(const Arguments& daemon_flags) {
    daemon_.emplace(daemon_flags);
    daemon_->WaitForFiles();
    ASSERT_OK_AND_ASSIGN(app, App::Create({.updates = Session::Updates::kOnce, .wake = [] {}},
                                          {.connection = {.server = daemon_->address()}}));
    Settle();
  }

  std::string Settle() {
    int settled = 0;
    EXPECT_TRUE(Eventually([&] {
      app->BuildFrame({1600, 900});
      settled = app->workspace().settled() ? settled + 1 : 0;
      return settled == 3;
    }));
    return DrawnText();
  }

  std::string TextOfPanel(const std::string& title) {
    app->workspace().view().panel = title;
    return Settle();
  }

  const TempDir dir;
  std::unique_ptr<App> app;

 private:
  std::optional<TestDaemon> daemon_;
};

TEST_F(AnalysisPanelsTest, ShowWhatTracesHold) {
  dir.Write("a.json", FixtureTrace("gemm"));
  dir.Write("b.json", FixtureTrace("ncclKernel_AllReduce", kFixtureStartNs + 1'000'000'000));
  Open({"--watch", dir.path()});
  EXPECT_THAT(TextOfPanel("Summary"), Shows("6.00 ms under 2 names"));
  EXPECT_THAT(TextOfPanel("Stats"), Shows("gemm kernel 10 3.00 ms 3.00 ms 300 us"));
  EXPECT_THAT(TextOfPanel("Breakdown"), Shows("9.30 ms 6.30 ms 67.7% 3.00 ms 0 ns"));
  EXPECT_THAT(TextOfPanel("Diff"), Shows("gemm kernel -3.00 ms gone"));
  EXPECT_THAT(TextOfPanel("Stalls"), Shows("No stall: there are no logs"));
  EXPECT_THAT(TextOfPanel("Files"), Shows("b.json"));

  v1::StatsRequest by_track;
  by_track.add_keys(v1::StatsRequest::KEY_TRACK);
  app->workspace().view().follow_up = by_track;
  EXPECT_THAT(Settle(), Shows("Track Count Total"));
}

TEST_F(AnalysisPanelsTest, NameTheSlowAndTheStuckRank) {
  const TempDir rules;
  for (int rank = 0; rank < 4; ++rank)
    dir.Write(absl::StrCat("rank", rank, ".log"), SlowThenHungLog(rank));
  Open({"--watch", dir.path(), "--rules", rules.Write("rules.yaml", kSlowThenHungRules)});
  EXPECT_THAT(TextOfPanel("Stragglers"),
              AllOf(Shows("Rank 2"), Shows("data_load 10.0 s 500 ms 20")));
  EXPECT_THAT(TextOfPanel("Stalls"), AllOf(Shows("yes 40 data_load"), Shows("no 40 all_reduce"),
                                           Shows("rank 2 data_load begins 40")));
}

}  // namespace
}  // namespace tracectl::gui
