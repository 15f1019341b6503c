// The parts of the browser's display that need no browser; tests/web has the rest.
#include <algorithm>
#include <deque>
#include <random>
#include <string>
#include <vector>

#include "clients/common/shell_command.h"
#include "clients/gui/web/send_window.h"
#include "clients/gui/web/view_address.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/status_matchers.h"

namespace tracectl::gui {
namespace {

TEST(SplitCommand, GivesBackTheWords) {
  const std::string pieces[] = {"a", " ", "'", "\\", "$", "\"", "\n", "\x1b", "7", "训", "$'"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<std::string> words = {"tracectl"};
    std::string command = words[0];
    for (int count = 0; count < 3; ++count) {
      std::string& word = words.emplace_back();
      for (size_t left = random() % 5; left > 0; --left) {
        word += pieces[random() % std::size(pieces)];
      }
      AppendWord(word, &command);
    }
    ASSERT_EQ(SplitCommand(command), words) << command;
  }
}

TEST(ViewAddress, NamesOnlyFilesThatTheServerWasNotGiven) {
  const GuiOptions launch{.view = {.files = {"runs/gpt"}, .connection = {.rules_file = "a.yaml"}}};
  ViewOptions view = launch.view;
  view.search = "a b";
  const std::vector<std::string> arguments = AddressArguments(view, /*dark=*/false, launch);
  EXPECT_THAT(arguments, testing::ElementsAre("--search", "a b", "--theme=light"));
  ASSERT_OK_AND_ASSIGN(const GuiOptions same, OptionsFromAddress(arguments, launch));
  EXPECT_EQ(ViewCommand(same.view), ViewCommand(view));
  EXPECT_FALSE(same.dark);

  view.files = {"/other.json"};
  ASSERT_OK_AND_ASSIGN(const GuiOptions other,
                       OptionsFromAddress(AddressArguments(view, true, launch), launch));
  EXPECT_EQ(ViewCommand(other.view), ViewCommand(view));
}

struct Pace {
  int frames_a_second = 0;
  absl::Duration last_lag;
};

// Ten seconds of frames over a link with a round trip of 100 ms, where each takes `transfer`.
Pace PaceOver(absl::Duration transfer) {
  SendWindow window;
  std::deque<absl::Duration> confirmations;
  absl::Duration link_free;
  Pace pace;
  for (absl::Duration now; now < absl::Seconds(10); now += kPageFrameInterval) {
    for (; !confirmations.empty() && confirmations.front() <= now; confirmations.pop_front()) {
      window.Shown(confirmations.front());
    }
    if (!window.open()) continue;
    window.Sent(now);
    link_free = std::max(link_free, now) + transfer;
    pace.last_lag = confirmations.emplace_back(link_free + absl::Milliseconds(100)) - now;
    ++pace.frames_a_second;
  }
  pace.frames_a_second /= 10;
  return pace;
}

TEST(SendWindow, FillsAFastLinkAndLeavesNoBacklogOnASlowOne) {
  EXPECT_GE(PaceOver(absl::Milliseconds(2)).frames_a_second, 58);
  const Pace slow = PaceOver(absl::Milliseconds(200));
  EXPECT_EQ(slow.frames_a_second, 5);
  EXPECT_LT(slow.last_lag, absl::Milliseconds(500));
}

}  // namespace
}  // namespace tracectl::gui
