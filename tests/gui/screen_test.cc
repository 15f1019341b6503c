// The toolbar and the dialogs.
#include <string>

#include "clients/gui/panels/panel.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/state/keys.h"
#include "gmock/gmock.h"
#include "tests/gui/fixtures.h"
#include "tests/gui/test_screen.h"
#include "tests/support/temp_dir.h"

namespace tracectl::gui {
namespace {

using testing::HasSubstr;

TEST(SearchTest, TakesARegularExpressionOnlyWhenToldTo) {
  const TempDir dir;
  TestScreen screen({.files = {dir.Write("trace.json", FixtureTrace())}});
  screen.Press('/');
  screen.Type("^(GEMM|前.)$");
  EXPECT_THAT(screen.Text(), HasSubstr("no hits"));
  TypeText("®");
  screen.Press('r', TestScreen::kAlt);
  EXPECT_THAT(screen.Text(), HasSubstr("20 hits"));
  const Searcher& searcher = screen.workspace().searcher();
  EXPECT_TRUE(searcher.Matches(EventName::Of("前向", "cpu_op")));
  EXPECT_TRUE(searcher.Matches(EventName::Of("void at::gemm<4>(float*)", "kernel")));
  EXPECT_FALSE(searcher.Matches(EventName::Of("gemm2", "kernel")));
  EXPECT_THAT(ViewCommand(screen.workspace().CurrentOptions()), HasSubstr(" --regex"));
  screen.Type("(");
  EXPECT_THAT(screen.Text(), HasSubstr("bad pattern"));
  screen.Click(".*");
  EXPECT_THAT(screen.Text(), HasSubstr("no hits"));
}

TEST(DockTest, AllTabsFitASmallScreenAndANarrowerOneHasTheRestInAMenu) {
  const TempDir dir;
  const ViewOptions view{.files = {dir.Write("trace.json", FixtureTrace())}};
  {
    const TestScreen screen(view);
    for (const auto& panel : NewPanels())
      EXPECT_EQ(screen.Find(panel->title()).text, panel->title());
    EXPECT_THAT(screen.Text(), HasSubstr("1 not drawn"));
  }
  TestScreen screen(view, {640, 400});
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("1 not drawn"), Not(HasSubstr("Files"))));
  screen.Click("More");
  screen.Click("Files");
  EXPECT_THAT(screen.PanelText(), HasSubstr("trace.json"));
}

TEST(HelpTest, AllOfItCanBeReadInASmallWindow) {
  const TempDir dir;
  const ViewOptions view{.files = {dir.Write("trace.json", FixtureTrace())}};
  for (const ImVec2 size : {ImVec2(1280, 720), {900, 600}, {640, 360}}) {
    TestScreen screen(view, size);
    screen.Press('?');
    std::string read = screen.Text();
    for (int page = 0; size.y < 720 && page < 5; ++page) {
      screen.Press(kKeyPageDown);
      read += screen.Text();
    }
    EXPECT_THAT(read,
                AllOf(HasSubstr("Zoom in and out at the pointer"),
                      HasSubstr("Clear the selection, then the search"), HasSubstr("This help")));
  }
}

}  // namespace
}  // namespace tracectl::gui
