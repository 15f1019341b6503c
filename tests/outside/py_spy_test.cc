#include "daemon/outside/py_spy.h"

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/outside/frame_cache.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/temp_dir.h"

namespace tracectl {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

std::string ProfileWith(const std::string& main_samples) {
  return absl::StrCat(R"({"profiles":[{"name":"Thread 8 \"辅助\"","samples":[[0],[1]]},)",
                      R"({"name":"Thread 7 \"\"","samples":)", main_samples, "}],",
                      R"("shared":{"frames":[{"name":"main","file":"a.py","line":3},)",
                      R"({"name":"读取","file":"b.py","line":-1}]}})");
}

TEST(SpeedscopeTest, TellsTheMainThreadFromTheOthers) {
  const auto samples = ParseSpeedscope(ProfileWith("[[0,1],[],[0]]"), 7);
  ASSERT_TRUE(samples.ok()) << samples.status();
  EXPECT_THAT(samples->main_thread, ElementsAre(ElementsAre(1, 2), ElementsAre(1)));
  EXPECT_THAT(samples->other_threads, ElementsAre(Pair("辅助", ElementsAre(2))));
  EXPECT_EQ(samples->frames[2], (CodeLine{"b.py", "读取", 0}));
}

TEST(SpeedscopeTest, ADeepStackKeepsBothEnds) {
  const std::string middle = absl::StrJoin(std::vector<int>(1000, 0), ",");
  const auto samples = ParseSpeedscope(ProfileWith("[[1," + middle + ",1]]"), 7);
  ASSERT_TRUE(samples.ok()) << samples.status();
  const StackSamples::Stack& stack = samples->main_thread[0];
  ASSERT_EQ(stack.size(), StackSamples::kMaxDepth);
  EXPECT_THAT((std::vector{stack.front(), stack[128], stack.back()}), ElementsAre(2, 0, 2));
  EXPECT_EQ(samples->frames[0].function, "(frames left out)");
}

TEST(SpeedscopeTest, RefusesAllElse) {
  for (const std::string& json : {ProfileWith("[[2]]"), ProfileWith("[[-1]]"), ProfileWith("[]"),
                                  ProfileWith("[[\"0\"]]"), ProfileWith("[[0]]").substr(0, 90),
                                  std::string("[]"), std::string("\xff"), std::string()}) {
    EXPECT_TRUE(absl::IsDataLoss(ParseSpeedscope(json, 7).status())) << json;
  }
}

TEST(PySpyTest, SurvivesWhateverTheProgramDoes) {
  const TempDir dir;
  const std::pair<std::string, std::string> cases[] = {
      {"exec sleep 600", "py-spy hangs"},
      {"exec yes >&3", "py-spy wrote over 4 MiB"},
      {"echo nonsense >&3", "py-spy wrote no valid profile"},
      {"kill -SEGV $$", "py-spy failed"},
  };
  for (const auto& [script, error] : cases) {
    const std::string program = absl::StrCat(dir.path(), "/", error);
    std::ofstream(program) << "#!/bin/sh\n" << script << "\n";
    chmod(program.c_str(), 0700);
    PySpy py_spy(program, error == "py-spy hangs" ? absl::Milliseconds(100) : absl::Minutes(1));
    const auto results = py_spy.Record(std::vector{getpid()}, {});
    EXPECT_THAT(std::string(results.at(0).status().message()), HasSubstr(error));
  }
  PySpy missing(absl::StrCat(dir.path(), "/missing"));
  EXPECT_TRUE(absl::IsNotFound(missing.Record(std::vector{getpid()}, {}).at(0).status()));
}

TEST(CallsOnLineTest, KeepsOnlyTheNamesThatAreCalled) {
  EXPECT_EQ(CallsOnLine(R"(  print("hf_secret", (a + b), self.loss.item()))"), "print() .item()");
}

}  // namespace
}  // namespace tracectl
