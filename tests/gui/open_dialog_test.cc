#include <string>
#include <vector>

#include "clients/gui/screen/folder_listing.h"
#include "clients/gui/screen/recent_list.h"
#include "clients/gui/state/keys.h"
#include "gmock/gmock.h"
#include "tests/gui/fixtures.h"
#include "tests/gui/test_screen.h"
#include "tests/support/temp_dir.h"

namespace tracectl::gui {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// The names of what is open. A dialog would keep the click from the tab.
std::string StatsOn(TestScreen& screen) {
  screen.Click("Stats");
  return screen.PanelText();
}

TEST(CompletionTest, GoesAsFarAsTheNamesAgree) {
  const std::vector<FolderEntry> entries = {{"rank10.json"}, {"rank11.json"}, {"Readme"},
                                            {"训练/"},       {"训读.log"},    {".hidden"}};
  for (const auto& [typed, completed] : {std::pair("ra", "rank1"),
                                         {"rank11", "rank11.json"},
                                         {"read", "Readme"},
                                         {"10", "rank10.json"},
                                         {"训", "训"},
                                         {"训练", "训练/"},
                                         {".h", ".hidden"},
                                         {"hid", "hid"},
                                         {"", ""}}) {
    EXPECT_EQ(Completion(EntriesLike(entries, typed), typed), completed);
  }
}

class OpenDialogTest : public testing::Test {
 protected:
  OpenDialogTest() {
    dir.Write("训练/rank10.json", FixtureTrace("tenth"));
    dir.Write("训练/rank2.json", FixtureTrace("second"));
    dir.Write("notes.json", R"({"a": 1})");
    dir.Write("young/train.log", "");
    screen.Press('o', TestScreen::kCtrl);
  }

  void Enter(const std::string& text) {
    screen.Press('a', TestScreen::kCtrl);
    screen.Type(text);
    screen.Press(kKeyEnter);
  }
  const std::vector<std::string>& files() { return screen.workspace().options().files; }

  const TempDir dir;
  const std::string first = dir.Write("first.json", FixtureTrace());
  TestScreen screen{{.files = {first}}};
};

TEST_F(OpenDialogTest, WhatCannotBeShownLeavesTheOpenTrace) {
  for (const auto& [typed, message] :
       {std::pair<std::string, std::string>("frist.json", "frist.json: "),
        {"notes.json", "notes.json: "},
        {"unix:" + dir.Path("socket"), "no daemon is running"},
        {"young", "No events in these files"}}) {
    Enter(typed);
    EXPECT_THAT(screen.Text(), HasSubstr(message));
    EXPECT_THAT(files(), ElementsAre(first));
  }
  screen.Press(kKeyEscape);
  EXPECT_THAT(StatsOn(screen), HasSubstr("gemm"));
  EXPECT_THAT(ReadRecentList(), ElementsAre());

  screen.Press('o', TestScreen::kCtrl);
  Enter("young");
  screen.Click("Wait for events there");
  EXPECT_THAT(files(), ElementsAre(dir.Path("young")));
}

TEST_F(OpenDialogTest, CompletesWithTabAndChoosesWithTheArrows) {
  screen.Type("训");
  screen.Press(kKeyTab);
  EXPECT_THAT(screen.Text(), testing::ContainsRegex("rank2.json .* rank10.json"));
  screen.Press(kKeyTab);
  screen.Type("1");
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("训练/rank1 "), Not(HasSubstr("rank2.json"))));
  screen.Press(kKeyDown);
  screen.Press(kKeyEnter);
  EXPECT_THAT(files(), ElementsAre(dir.Path("训练/rank10.json")));
  EXPECT_THAT(StatsOn(screen), HasSubstr("tenth"));
}

TEST_F(OpenDialogTest, BrowsesWithTheMouseAndOffersWhatWasOpened) {
  screen.Click("训练/");
  screen.Click("rank2.json");
  EXPECT_THAT(StatsOn(screen), HasSubstr("second"));
  screen.Press('o', TestScreen::kCtrl);
  screen.Click("../");
  screen.Click("训练/");
  screen.Click("Open this folder");
  EXPECT_THAT(StatsOn(screen), AllOf(HasSubstr("second"), HasSubstr("tenth")));
  EXPECT_THAT(ReadRecentList(), ElementsAre(dir.Path("训练"), dir.Path("训练/rank2.json")));
  screen.Press('o', TestScreen::kCtrl);
  screen.Click("/rank2.json");
  EXPECT_THAT(files(), ElementsAre(dir.Path("训练/rank2.json")));
}

TEST(EmptyStateTest, TheFirstLaunchOffersToOpenAndShowsNoError) {
  TestScreen screen({});
  EXPECT_THAT(screen.Text(), AllOf(HasSubstr("Open a trace, or the logs of a job Open…"),
                                   Not(HasSubstr("no-daemon"))));
  const ImVec2 remark = screen.Find("None answers").min;
  screen.Hover({remark.x + 5, remark.y + 5});
  EXPECT_THAT(screen.Text(), HasSubstr("no daemon is running"));
}

TEST(EmptyStateTest, ADaemonThatWasNamedIsMissedAndAButtonOpensSomethingElse) {
  const TempDir dir;
  TestScreen screen({.connection = {.server = "unix:" + dir.Path("socket")}});
  EXPECT_THAT(screen.Text(), HasSubstr("no daemon is running"));
  screen.Click("Open…");
  screen.Type("'" + dir.Write("my trace.json", FixtureTrace()) + "'");
  screen.Press(kKeyEnter);
  EXPECT_THAT(StatsOn(screen), HasSubstr("gemm"));
}

}  // namespace
}  // namespace tracectl::gui
