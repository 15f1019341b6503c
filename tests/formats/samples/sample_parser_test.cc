#include "daemon/formats/samples/sample_parser.h"

#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr int64_t kOriginMs = 1'718'900'000'000;

// Reads samples whose tabs are written '|', after a header and a process.
class ReadSamples : public LogSink {
 public:
  struct Kept {
    Role role;
    std::string name, args;
    int64_t start_ns, dur_ns;
    double value;
  };

  explicit ReadSamples(absl::string_view text = "") {
    Feed(absl::StrCat("tracectl-samples|1|", kOriginMs, "\nprocess|gpu03|42|||1|train.py\n", text));
  }

  void Feed(absl::string_view text) {
    rest += absl::StrReplaceAll(text, {{"|", "\t"}});
    rest.erase(0, parser.Feed(rest, *this));
  }

  void Add(const Event& event) override {
    events[event.ordinal] = {event.role,
                             std::string(event.name),
                             std::string(event.args),
                             event.start_ns - kOriginMs * 1'000'000,
                             event.dur_ns,
                             event.value};
  }
  void Close(const Event& slice) override { Add(slice); }
  void Abandon(const EventKey& /*slice*/) override { ADD_FAILURE(); }

  // "NAME ARGS FROM..TO" in milliseconds, for each event with a role in [first, last].
  std::vector<std::string> Of(Role first, Role last = Role::kNone) const {
    std::vector<std::string> texts;
    for (const auto& [ordinal, event] : events) {
      if (event.role < first || event.role > std::max(first, last)) continue;
      texts.push_back(absl::StrCat(event.name, event.args, " ", event.start_ns / 1'000'000, ".."));
      if (event.dur_ns > 0)
        absl::StrAppend(&texts.back(), (event.start_ns + event.dur_ns) / 1'000'000);
    }
    return texts;
  }

  RoleNames roles;
  SampleParser parser{&roles};
  std::string rest;
  std::map<uint64_t, Kept> events;
};

TEST(SampleParserTest, AFrameIsOpenWhileItIsOnTheStack) {
  ReadSamples read(
      "frame|0|/job/train.py|61|main|\nframe|1|/job/数据.py|88|取|\nstack|10|0|0|1\n"
      "blocked|20|pipe_read|reading|/d/a\nstack|30|1\nstack|50|1|1\n");
  EXPECT_THAT(read.Of(Role::kFrame),
              ElementsAre("train.py:61 main 10..", "数据.py:88 取 10..30", "数据.py:88 取 50.."));
  EXPECT_THAT(read.Of(Role::kBlocked),
              ElementsAre(R"(reading /d/a{"kernel_function":"pipe_read","action":"reading",)"
                          R"("file":"/d/a"} 20..30)"));
  read.Feed("end|70|exception|KeyError\n");
  EXPECT_EQ(read.Of(Role::kFrame)[0], "train.py:61 main 10..70");
  EXPECT_THAT(read.Of(Role::kProcessEnd),
              ElementsAre(R"(ended{"how":"exception","exception":"KeyError"} 70..)"));
  EXPECT_THAT(read.parser.diagnostics().all(), IsEmpty());
}

TEST(SampleParserTest, ShowsTheFramesOfAnImportOnlyWhereItStops) {
  const ReadSamples read(
      "frame|0|t.py|1|<module>|\nframe|1|<frozen importlib._bootstrap>|9|_load|\n"
      "frame|2|m.py|2|<module>|\nstack|10|0|0|1|1|2|1\n");
  EXPECT_THAT(read.Of(Role::kFrame), ElementsAre("t.py:1 <module> 10..", "m.py:2 <module> 10..",
                                                 "<frozen importlib._bootstrap>:9 _load 10.."));
}

TEST(SampleParserTest, TellsWhatAStackIsDoing) {
  constexpr char kTorch[] = "/env/lib/python3.12/site-packages/torch/";
  const std::string ddp = absl::StrCat(kTorch, "nn/parallel/distributed.py|1|forward|");
  const std::string c10d = absl::StrCat(kTorch, "distributed/distributed_c10d.py|1|barrier|");
  const std::string loader = absl::StrCat(kTorch, "utils/data/dataloader.py|1|__next__|");
  const struct {
    std::string outer, inner, activity;
  } cases[] = {
      {"t.py|1|main|", c10d, "waiting"},
      {"t.py|1|main|", absl::StrCat(kTorch, "autograd/graph.py|1|_engine_run_backward|"),
       "waiting"},
      {"t.py|1|main|", "t.py|2|log|print() .item()", "waiting"},
      {"t.py|1|evaluate|", c10d, "waiting"},
      {ddp, "model.py|1|forward|", "running"},
      {"t.py|1|main|.item() f()", "t.py|2|f|.items()", "running"},
      {"t.py|1|main|", "/env/lib/python3.12/subprocess.py|1|call|.wait()", "running"},
      {"t.py|1|train_and_evaluate|", "t.py|2|retrieval|", "running"},
      {absl::StrCat(kTorch, "autograd/function.py|1|save_for_backward|"), "t.py|1|f|", "running"},
      {loader, "/env/lib/python3.12/threading.py|1|wait|.wait()", "loading"},
      {"t.py|1|run_eval|", loader, "pausing"},
      {absl::StrCat(kTorch, "serialization.py|1|_save|"), "t.py|1|f|", "pausing"},
  };
  for (const auto& [outer, inner, activity] : cases) {
    const ReadSamples read(
        absl::StrCat("frame|0|", outer, "\nframe|1|", inner, "\nstack|5|0|0|1\n"));
    EXPECT_THAT(read.Of(Role::kRunning, Role::kSilent), ElementsAre(activity + " 5.."))
        << outer << " > " << inner;
  }
}

TEST(SampleParserTest, ASilentRankDoesNotWait) {
  const ReadSamples read(
      "frame|0|t.py|1|main|.wait()\nframe|1|t.py|2|main|.wait()\n"
      "stack|5|0|0\nsilent|20\nstack|20|0|1\nheard|90\n");
  EXPECT_THAT(read.Of(Role::kRunning, Role::kSilent),
              ElementsAre("waiting 5..20", "silent 20..90", "waiting 90.."));
}

TEST(SampleParserTest, SeveralStepsInOneSliceAreNoStep) {
  const ReadSamples read("step|10|1\nstep|20|2\nstep|90|9\n");
  EXPECT_THAT(read.Of(Role::kStep),
              ElementsAre(R"(step{"step":1} 10..20)", R"(step{"step":9} 90..)"));
  EXPECT_THAT(read.Of(Role::kNone), ElementsAre(R"(steps{"first":2,"last":8} 20..90)"));
}

TEST(SampleParserTest, TotalsBecomeRatesAndTheRankHoldsFromTheStart) {
  const ReadSamples read(
      "usage|0|R|100|7|0|\nprocess|gpu03|42|5|8|1|train.py\nusage|2000|T|1100|9|600|\n");
  std::map<Role, double> last;
  for (const auto& [ordinal, event] : read.events) last[event.role] = event.value;
  EXPECT_EQ(last[Role::kCpuUse], 0.5);
  EXPECT_EQ(last[Role::kReadRate], 300);
  EXPECT_EQ(last[Role::kResidentMemory], 9);
  EXPECT_FALSE(last.contains(Role::kWriteRate));
  EXPECT_THAT(read.Of(Role::kProcessState),
              ElementsAre(R"(running{"state":"R"} 0..2000)", R"(stopped{"state":"T"} 2000..)"));
  EXPECT_THAT(read.parser.layout().processes,
              ElementsAre(Process{"42", "train.py", "gpu03", 5, 1}));
}

TEST(SampleParserTest, ABadLineLosesNothingElse) {
  ReadSamples read(absl::StrCat(
      "frame|0|t.py|x|f|\nframe|1|t.py|2|g|\nstack|5|0|7\nstep|6|1\x18\nnew|7\nstep|8|",
      std::string(SampleParser::kMaxLineBytes, '0'), "\nstack|9|0|0|1\r\n"));
  EXPECT_THAT(read.Of(Role::kFrame), ElementsAre("(unknown) 9..", "t.py:2 g 9.."));
  EXPECT_THAT(read.Of(Role::kStep), IsEmpty());
  EXPECT_EQ(read.parser.diagnostics().Count(kDamagedSample), 4);
  EXPECT_EQ(read.parser.diagnostics().Count(kUnknownSample), 1);
  EXPECT_EQ(read.parser.diagnostics().all()[0].first.line, 3);

  read.Feed("process|gpu04|42|0|8|0|train.py\nstep|10|1\n");
  EXPECT_EQ(read.parser.diagnostics().Count(kSampleOfOtherProcess), 1);
  EXPECT_THAT(read.Of(Role::kStep), IsEmpty());
}

// The model is the list of stacks itself.
TEST(SampleParserTest, GivesBackEveryStackThroughHeadersCutsAndRestarts) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::vector<std::string>> stacks = {{}};
    std::string text;
    for (int time = 1; time < 100; ++time) {
      std::vector<std::string> stack = stacks.back();
      if (time % 30 == 1) {
        absl::StrAppend(&text, "tracectl-samples|1|", kOriginMs, "\n");
        for (int id = 0; id < 3; ++id) absl::StrAppend(&text, "frame|", id, "||0|f", id, "|\n");
        stack.clear();
      }
      stack.resize(random() % (stack.size() + 1));
      absl::StrAppend(&text, "stack|", time, "|", stack.size());
      while (random() % 3 != 0) {
        const unsigned id = random() % 3;
        absl::StrAppend(&text, "|", id);
        stack.push_back(absl::StrCat("f", id));
      }
      text += '\n';
      stacks.push_back(stack);
    }
    ReadSamples read;
    for (size_t at = 0, size = 0; at < text.size(); at += size) {
      read.Feed(text.substr(at, size = random() % 40));
      ASSERT_TRUE(read.parser.Restore(read.parser.Save()).ok());
    }
    for (int time = 1; time < 100; ++time) {
      const int64_t at_ns = int64_t{time} * 1'000'000;
      std::vector<std::string> stack;
      for (const auto& [ordinal, event] : read.events) {
        if (event.role == Role::kFrame && event.start_ns <= at_ns &&
            at_ns < Reach(EventKind::kSlice, event.start_ns, event.dur_ns)) {
          stack.push_back(event.name);
        }
      }
      EXPECT_EQ(stack, stacks[time]) << "seed " << seed << ", time " << time;
    }
  }
}

}  // namespace
}  // namespace tracectl
