// The real program, in a real window under Xvfb or with no display at all.
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/gui/state/time_span.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/gui/fixtures.h"
#include "tests/support/process.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_daemon.h"

namespace tracectl::gui {
namespace {

using testing::HasSubstr;

// The value of a flag that needs no quotes; empty if it is absent.
std::string FlagValue(absl::string_view command, absl::string_view flag) {
  const std::vector<std::string> words = absl::StrSplit(command, ' ');
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == flag) return words[i + 1];
  }
  return "";
}

TimeSpan FlagSpan(absl::string_view command, absl::string_view flag = "--range") {
  const std::string value = FlagValue(command, flag);
  const std::vector<std::string> ends =
      absl::StrSplit(value, absl::ByAnyChar("@."), absl::SkipEmpty());
  TimeSpan span;
  const bool parsed = ends.size() == 2 && absl::SimpleAtoi(ends[0], &span.begin_ns) &&
                      absl::SimpleAtoi(ends[1], &span.end_ns);
  return parsed ? span : TimeSpan();
}

// It learns the window's state as a user would pass it on: Ctrl+C copies the view's command.
class WindowTest : public testing::Test {
 protected:
  void Open(const Arguments& arguments) {
    ASSERT_TRUE(Eventually([&] { return absl::StrContains(server_.out(), '\n'); }))
        << server_.err();
    on_display_.environment = {
        {"DISPLAY", absl::StrCat(":", absl::StripAsciiWhitespace(server_.out()))},
        {"LC_ALL", "C.UTF-8"}};
    gui_.emplace(
        Arguments{BuiltProgram("tracectl-gui"), "--size", "1200x700", "--scale", "1"} + arguments,
        on_display_);
    AwaitWindow();
  }

  // A window that appears between the two keys of Ctrl+C takes it for a C.
  void AwaitWindow() {
    ASSERT_TRUE(Eventually([&] {
      return RunProgram({"xdotool", "search", "--onlyvisible", "--name", "tracectl"}, on_display_)
                 .exit_code == 0;
    })) << gui_->err();
    Do("mousemove 700 600");
  }

  void OpenTrace(const Arguments& arguments = {}) {
    Open(Arguments{dir_.Write("trace.json", FixtureTrace())} + arguments);
    ASSERT_TRUE(Reaches(
        [&] { return view().Contains(TimeSpan::Starting(kFixtureStartNs + 5'000'000, 1)); }));
  }

  void Do(absl::string_view script) {
    const Arguments words = absl::StrSplit(script, ' ');
    ASSERT_EQ(RunProgram(Arguments{"xdotool"} + words, on_display_).exit_code, 0) << script;
  }

  testing::AssertionResult Reaches(absl::FunctionRef<bool()> holds) {
    const bool reached = Eventually([&] {
      Do("key ctrl+c");
      command_ = RunProgram({"xclip", "-o", "-selection", "clipboard"}, on_display_).out;
      return holds();
    });
    return testing::AssertionResult(reached) << command_ << "\n" << gui_->err();
  }

  // The event that the copied command selects, as `tracectl show` prints it.
  bool Selects(absl::string_view name, int64_t offset_us) {
    const std::string id = FlagValue(command_, "--select");
    if (id.empty()) return false;
    const std::string row =
        TracectlOutput({"show", id, dir_.Path("trace.json"), "--format", "jsonl"});
    return absl::StrContains(row, absl::StrCat("\"name\":\"", name, "\"")) &&
           absl::StrContains(row,
                             absl::StrCat("\"start_ns\":", kFixtureStartNs + offset_us * 1000));
  }

  std::string Picture() { return RunProgram({"xwd", "-root", "-silent"}, on_display_).out; }
  TimeSpan view() const { return FlagSpan(command_); }

  TempDir dir_;
  ChildProcess server_{
      {"Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1200x700x24"}};
  ProcessOptions on_display_;
  std::optional<ChildProcess> gui_;
  std::string command_;
};

TEST_F(WindowTest, KeysAndTheMouseMoveTheView) {
  ASSERT_NO_FATAL_FAILURE(OpenTrace());
  const TimeSpan whole = view();
  Do("key w");
  ASSERT_TRUE(Reaches([&] { return view().length_ns() < whole.length_ns(); }));
  TimeSpan before = view();
  Do("keydown ctrl click 4 click 4 keyup ctrl");
  ASSERT_TRUE(Reaches([&] { return view().length_ns() < before.length_ns() / 2; }));
  before = view();
  Do("key d");
  ASSERT_TRUE(Reaches([&] { return view().begin_ns > before.begin_ns; }));
  before = view();
  Do("mousedown 1 mousemove 1000 600 mouseup 1");
  ASSERT_TRUE(Reaches([&] { return view().begin_ns < before.begin_ns; }));
  EXPECT_EQ(view().length_ns(), before.length_ns());
  Do("key f");
  ASSERT_TRUE(Reaches([&] { return view() == whole; }));
  Do("keydown shift mousedown 1 mousemove 500 600 mouseup 1 keyup shift");
  ASSERT_TRUE(Reaches(
      [&] { return FlagSpan(command_, "--measure").length_ns() > whole.length_ns() / 10; }));
  Do("key ctrl+q");
  EXPECT_EQ(gui_->Wait().exit_code, 0);
}

TEST_F(WindowTest, TheSameViewGivesTheSamePictureWithItsTooltip) {
  ASSERT_NO_FATAL_FAILURE(Open({dir_.Write("trace.json", FixtureTrace())}));
  Do("mousemove 700 234");
  std::string whole;
  ASSERT_TRUE(Eventually([&] {
    Do("key f sleep 0.7");
    return std::exchange(whole, Picture()) == whole;
  }));
  Do("keydown w sleep 0.3 keyup w");
  ASSERT_TRUE(Eventually([&] { return Picture() != whole; }));
  Do("key f");
  EXPECT_TRUE(Eventually([&] { return Picture() == whole; }));
}

TEST_F(WindowTest, AChineseSearchFindsItsHitsAndTheCopiedCommandRestoresThem) {
  ASSERT_NO_FATAL_FAILURE(OpenTrace());
  Do("key slash sleep 0.2 key --delay 100 U524D U5411 Return");
  ASSERT_TRUE(Reaches([&] { return Selects("前向", 100); }));
  Do("key Return Return shift+Return");
  ASSERT_TRUE(Reaches([&] { return Selects("前向", 1100); }));
  EXPECT_THAT(command_, HasSubstr("--search 前向"));

  const std::string sent = command_;
  gui_.emplace(Arguments{"sh", "-c", absl::StrCat("exec ", BuiltProgram(""), sent)}, on_display_);
  ASSERT_NO_FATAL_FAILURE(AwaitWindow());
  EXPECT_TRUE(Reaches([&] { return command_ == sent; }));
}

TEST_F(WindowTest, AShortcutWithAltTypesNothing) {
  ASSERT_NO_FATAL_FAILURE(OpenTrace());
  Do("key slash sleep 0.2 key --delay 100 alt+r g period m m Return");
  EXPECT_TRUE(Reaches([&] { return absl::StrContains(command_, "--search g.mm --regex"); }));
}

TEST_F(WindowTest, ClicksSelectArrowsLeadOnAndADoubleClickFocuses) {
  // The view shows only the launch of step 3, in the third lane of the thread.
  ASSERT_NO_FATAL_FAILURE(OpenTrace({"--range", "4.99ms..5.3ms"}));
  Do("mousemove 1100 270");
  ASSERT_TRUE(Reaches([&] {
    Do("click 1");
    return Selects("launch", 5200);
  }));
  Do("key bracketright");
  ASSERT_TRUE(Reaches([&] { return Selects("gemm", 5600); }));
  Do("key f sleep 0.6 mousemove 300 234 click --repeat 2 --delay 30 1");
  ASSERT_TRUE(Reaches([&] { return Selects("step", 0) && view().length_ns() < 1'500'000; }));
}

TEST_F(WindowTest, NewLinesAppearWithNoInputAndAMovePausesFollowing) {
  dir_.Write("run/train.log", FixtureLog(0, 400));
  TestDaemon daemon(
      {"--watch", dir_.Path("run"), "--rules", dir_.Write("rules.yaml", FixtureRules())});
  ASSERT_NO_FATAL_FAILURE(Open({"--server", daemon.address()}));
  const auto shows_second = [&](int64_t second) {
    return view().Contains(TimeSpan::Starting(kFixtureStartNs + second * 1'000'000'000, 1));
  };
  ASSERT_TRUE(Reaches([&] { return shows_second(399) && !shows_second(1); }));
  Do("key a");
  ASSERT_TRUE(Reaches([&] { return !shows_second(399); }));
  dir_.Append("run/train.log", FixtureLog(400, 900));
  daemon.WaitForFiles();
  EXPECT_TRUE(Reaches([&] { return shows_second(300); }));
  Do("key l");
  ASSERT_TRUE(Reaches([&] { return shows_second(899); }));

  // Once the notice of the copy has gone, only the daemon can change the picture.
  std::string still;
  Do("sleep 2.6");
  ASSERT_TRUE(Eventually([&] { return std::exchange(still, Picture()) == still; }));
  dir_.Append("run/train.log", FixtureLog(900, 1000));
  EXPECT_TRUE(Eventually([&] { return Picture() != still; }));
}

TEST_F(WindowTest, OpensAFileFromTheEmptyState) {
  const std::string trace = dir_.Write("trace.json", FixtureTrace());
  ASSERT_NO_FATAL_FAILURE(Open({"--server", "unix:" + dir_.Path("no daemon")}));
  ASSERT_TRUE(Reaches([&] { return absl::StrContains(command_, "no daemon"); }));
  Do("key ctrl+o sleep 0.2 type --delay 2 " + trace);
  Do("key Return");
  EXPECT_TRUE(Reaches(
      [&] { return absl::StrContains(command_, trace) && view().end_ns > kFixtureStartNs; }));
}

class ScreenshotTest : public testing::Test {
 protected:
  Finished Run(const Arguments& arguments) {
    return RunProgram(
        Arguments{"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", BuiltProgram("tracectl-gui")} +
        arguments);
  }

  std::string Shoot(const Arguments& arguments) {
    const Finished run = Run(
        Arguments{trace_, "--size", "640x360", "--screenshot", dir_.Path("shot.png")} + arguments);
    EXPECT_EQ(run.exit_code, 0) << run;
    return dir_.Read("shot.png");
  }

  TempDir dir_;
  const std::string trace_ = dir_.Write("trace.json", FixtureTrace());
};

TEST_F(ScreenshotTest, IsRepeatableAndFollowsTheFlags) {
  const std::string plain = Shoot({});
  EXPECT_TRUE(plain.starts_with("\x89PNG"));
  EXPECT_TRUE(Shoot({}) == plain);
  for (const Arguments& flags : std::vector<Arguments>{{"--range", "1ms..2ms"},
                                                       {"--device", "gpu"},
                                                       {"--name", "step"},
                                                       {"--theme", "light"},
                                                       {"--flows"},
                                                       {"--measure", "1ms..4ms"}}) {
    EXPECT_FALSE(Shoot(flags) == plain) << flags[0];
  }
}

TEST_F(ScreenshotTest, WarnsOfAPinThatNamesNothing) {
  const Finished run = Run({trace_, "--pin", "GPU 9", "--screenshot", dir_.Path("shot.png")});
  EXPECT_EQ(run.exit_code, 0) << run;
  EXPECT_THAT(run.err, HasSubstr("nothing is called 'GPU 9'"));
}

TEST_F(ScreenshotTest, NamesAPeerThatDoesNotAnswer) {
  const std::string peer = "unix:" + dir_.Path("dead-peer");
  const TestDaemon daemon({"--watch", trace_, "--peers", peer});
  const Finished run =
      Run(daemon.With({"--size", "640x360", "--screenshot", dir_.Path("shot.png")}));
  EXPECT_EQ(run.exit_code, 3) << run;
  EXPECT_THAT(run.err, HasSubstr("dead-peer"));
  EXPECT_TRUE(dir_.Read("shot.png").starts_with("\x89PNG"));
}

TEST_F(ScreenshotTest, FailsWithAReasonAndWritesNothing) {
  const std::string shot = dir_.Path("shot.png");
  const struct {
    Arguments arguments;
    int exit_code;
    std::string message;
  } cases[] = {
      {{"--screenshot", trace_}, 2, ".png"},
      {{trace_, "--screenshot", shot, "--size", "10x10"}, 2, "640x360"},
      {{dir_.Path("missing.json"), "--screenshot", shot}, 1, "missing.json"},
      {{dir_.Write("other.json", "{\"a\": 1}"), "--screenshot", shot}, 1, "other.json"},
      {{trace_, "--rank", "99", "--screenshot", shot}, 1, "no track matches"},
      {{"--server", "unix:" + dir_.Path("socket"), "--screenshot", shot}, 1, "socket"},
      {{trace_}, 1, "--screenshot"},
  };
  for (const auto& test : cases) {
    const Finished run = Run(test.arguments);
    EXPECT_EQ(run.exit_code, test.exit_code) << run;
    EXPECT_THAT(run.err, HasSubstr(test.message));
    EXPECT_FALSE(std::filesystem::exists(shot));
  }
}

}  // namespace
}  // namespace tracectl::gui
