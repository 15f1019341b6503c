// The toolbar and the dialogs.
#include <string>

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

}  // namespace
}  // namespace tracectl::gui
