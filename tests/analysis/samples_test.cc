#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/formats/samples/sample_parser.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "present/wording/stack_text.h"
#include "tests/analysis/ask.h"
#include "tests/support/sampled_ranks.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

using testing::HasSubstr;
using enum SampledRanks::Place;

// Keeps a parser's events until all slices that will close have done so.
class HeldEvents : public LogSink {
 public:
  void Add(const Event& event) override {
    Held& held = events_[event.ordinal];
    held = {event, std::string(event.name), std::string(event.category), std::string(event.args)};
    held.event.name = held.name;
    held.event.category = held.category;
    held.event.args = held.args;
  }
  void Close(const Event& slice) override { Add(slice); }
  void Abandon(const EventKey& /*slice*/) override {}

  void AddTo(SourceBuilder& source) const {
    constexpr uint64_t kEventsPerSegment = 3000;
    for (const auto& [ordinal, held] : events_) {
      source.Add(held.event);
      if (ordinal % kEventsPerSegment == 0) source.SealSegment();
    }
  }

 private:
  struct Held {
    Event event;
    std::string name;
    std::string category;
    std::string args;
  };
  std::map<uint64_t, Held> events_;
};

void AddSamples(SampledRanks& job, SnapshotBuilder& builder) {
  const RoleNames role_names;
  for (const SampledRanks::Rank& rank : job.ranks()) {
    if (rank.text.empty()) continue;
    SampleParser parser(&role_names);
    HeldEvents events;
    parser.Feed(rank.text, events);
    SourceBuilder& source =
        builder.AddSource(absl::StrCat(job.now_ms(), "-", &rank - job.ranks().data(), ".samples"),
                          SourceFormat::kLog);
    source.layout = parser.layout();
    events.AddTo(source);
    source.info.modified_ns = source.Build()->info.extent.last_ns;
  }
}

// Its ranks are spread over two nodes.
Nodes NodesOf(SampledRanks& job) {
  SnapshotBuilder builder;
  AddSamples(job, builder);
  return Spread(builder.Build(), 2);
}

// "cause [ranks] innermost own frame" for each diagnosis.
std::string InBrief(const v1::WhyReport& report) {
  return absl::StrJoin(report.diagnoses(), "; ", [](std::string* out, const v1::Diagnosis& row) {
    absl::StrAppend(out, row.cause(), " [", absl::StrJoin(row.ranks(), ","), "]");
    if (!row.stack().empty()) absl::StrAppend(out, " ", OwnFrame(row.stack()));
  });
}

v1::WhyReport WhyOf(const Nodes& nodes) {
  const v1::WhyResponse response = Ask(AnswerWhy, {}, nodes);
  return response.reports_size() == 1 ? response.reports(0) : v1::WhyReport();
}

void BlockOnRead(SampledRanks& job, double seconds) {
  job.Stand(1, 1, kRead, kBackward);
  job.Record(1, "blocked", "folio_wait_bit\treading\t/data/shard-00042.bin");
  job.Stand(seconds - 1, 1, kRead, kBackward);
}

struct SampledCase {
  const char* name;
  std::function<void(SampledRanks&)> after_training;
  const char* verdict;
  const char* words = "";
  int ranks = 4;
  double training_seconds = 20;
};

const SampledCase kSampledCases[] = {
    {"Healthy", [](auto& job) { job.Train(100, {.jitter = 0.5}); }, ""},
    {"BlockedRead", [](auto& job) { BlockOnRead(job, 12); }, "stuck [1] data.py:88 __getitem__",
     "reading /data/shard-00042.bin. 3 ranks waited for it in backward."},
    {"BriefBlockedRead", [](auto& job) { BlockOnRead(job, 8); }, ""},
    {"ReadThatTookLongBefore",
     [](auto& job) {
       BlockOnRead(job, 9);
       job.Train(5, {});
       BlockOnRead(job, 14);
     },
     ""},
    {"HangAfterALongEvaluation",
     [](auto& job) {
       job.WorkAlone(60, 0);
       job.Train(5, {});
       job.Stand(12, 2, kLock, kBarrier);
     },
     "stuck [2] train.py:66 main"},
    {"LongReadThatGetsOn",
     [](auto& job) {
       job.ranks()[1].read_bytes_per_s = 50'000'000;
       BlockOnRead(job, 40);
     },
     ""},
    {"WorkerOfTheLoader",
     [](auto& job) {
       job.Stand(5, 1, kRead, kBackward);
       job.Record(1, "child", "77\tpt_data_worker\tS\tdo_poll\treading\tpipe:[1]");
       job.Record(1, "child", "78\tpt_data_worker\tD\tnfs_wait\treading\t/data/a.tar");
       job.Stand(7, 1, kRead, kBackward);
     },
     "stuck [1] data.py:88 __getitem__", "its worker 78, which is reading /data/a.tar"},
    {"ChildThatWorks",
     [](auto& job) {
       job.Stand(5, 1, kLock, kBarrier);
       job.Record(1, "child", "77\tnvcc\tR\t\t\t");
       job.Stand(60, 1, kLock, kBarrier);
     },
     ""},
    {"StoppedWhileItWaited",
     [](auto& job) {
       job.ranks()[3].state = 'T';
       job.Stand(12, 3, kBackward, kBackward);
     },
     "stuck [3] train.py:64 main", "stopped by a signal"},
    {"HoldsTheGil",
     [](auto& job) {
       job.Stand(0.2, 2, kForward, kBackward);
       job.Record(2, "silent", "");
       job.Stand(12, 2, kForward, kBackward);
     },
     "stuck [2] model.py:30 forward", "holds the GIL"},
    {"HostVanishes",
     [](auto& job) {
       job.ranks()[2].heard = false;
       job.Stand(13, 2, kForward, kBackward);
     },
     "stuck [2]", "no more samples"},
    {"LeavesEarly",
     [](auto& job) {
       job.Record(2, "end", "exit\t");
       job.Stand(13, 2, kForward, kBackward);
     },
     "stuck [2]", "(exited)"},
    {"BeforeTheGroupExists", [](auto& job) { job.Stand(12, 1, kLock, kInit); },
     "stuck [1] train.py:66 main", "in init_process_group", 4, 0},
    {"OthersWaitInTheirOwnCode", [](auto& job) { job.Stand(12, 1, kLock, kForward); },
     "stuck [1] train.py:66 main"},
    {"OtherCollective", [](auto& job) { job.Stand(12, 2, kBackward, kBarrier); },
     "collective_mismatch [2] train.py:64 main", "backward. 3 other ranks waited in barrier."},
    {"OtherCollectiveOfTwoRanks", [](auto& job) { job.Stand(12, 1, kBackward, kBarrier); },
     "collective_mismatch []", "", 2},
    {"AllWaitBriefly", [](auto& job) { job.Stand(40, 0, kBackward, kBackward); }, ""},
    {"AllWait", [](auto& job) { job.Stand(70, 0, kBackward, kBackward); }, "stuck []",
     "None of its 4"},
    {"AllWaitForAnUnsampledRank",
     [](auto& job) {
       job.Stand(70, 0, kBackward, kBackward);
       job.ranks()[2].text.clear();
     },
     "stuck []", "no samples of 1 more"},
    {"AsleepWithoutTraining", [](auto& job) { job.Stand(400, 0, kLock, kLock); }, "", "", 1, 0},
    {"EvaluatesAlone", [](auto& job) { job.WorkAlone(120, 0); }, ""},
    {"SavesAlone", [](auto& job) { job.Stand(120, 0, kSave, kBarrier); }, ""},
    {"NeverEndsItsSave", [](auto& job) { job.Stand(310, 0, kSave, kBarrier); },
     "stuck [0] train.py:68 main"},
    {"EvaluatesOften",
     [](auto& job) {
       for (int i = 0; i < 15; ++i) {
         job.WorkAlone(5, 0);
         job.Train(3, {});
       }
     },
     ""},
    {"EvaluatesOftenWithNoStepsSeen",
     [](auto& job) {
       for (int i = 0; i < 8; ++i) {
         job.Train(10, {.counts_steps = false});
         job.WorkAlone(8, 0);
       }
     },
     "", "", 4, 0},
    {"KilledWhileItHung",
     [](auto& job) {
       BlockOnRead(job, 30);
       job.Stand(2, 1, kLock, kLock);
       job.End("exception", "KeyboardInterrupt");
     },
     "stuck [1] data.py:88 __getitem__"},
    {"KilledWhileItTrained", [](auto& job) { job.End("vanished"); }, ""},
    {"EndsWellAfterALongWait",
     [](auto& job) {
       job.Stand(20, 0, kLock, kBarrier);
       job.End("exit");
     },
     ""},
    {"DoublesTheStep", [](auto& job) { job.Train(20, {.delays_ms = {{2, 200}}}); },
     "straggler [2] 数据.py:12 解码",
     "Rank 2 on gpu0 holds the others back in 数据.py:12 解码 since step"},
    {"AddsAFifth", [](auto& job) { job.Train(170, {.delays_ms = {{1, 40}}}); },
     "straggler [1] 数据.py:12 解码"},
    {"SlowFromTheStart", [](auto& job) { job.Train(25, {.delays_ms = {{0, 200}}}); },
     "straggler [0] 数据.py:12 解码", "", 2, 0},
    {"SlowWithNoStepsSeen",
     [](auto& job) { job.Train(25, {.delays_ms = {{1, 200}}, .counts_steps = false}); },
     "straggler [1] 数据.py:12 解码", "", 3, 0},
    {"SlowInLongSteps",
     [](auto& job) { job.Train(120, {.step_ms = 8000, .delays_ms = {{1, 8000}}}); },
     "straggler [1] 数据.py:12 解码", "", 3, 0},
    {"HeavierPipelineStage", [](auto& job) { job.Train(40, {.delays_ms = {{2, 200}, {3, 200}}}); },
     "", "", 4, 0},
    {"WorksMoreWhileAllWaitForTheGpu",
     [](auto& job) {
       job.Train(30, {.gpu_ms = 600});
       job.Train(60, {.gpu_ms = 600, .delays_ms = {{1, 250}}});
     },
     "", "", 4, 0},
    {"AllSlowDown", [](auto& job) { job.Train(30, {.gpu_ms = 400}); },
     "slowdown [] train.py:64 main", "tracectl profile"},
    {"Leaks",
     [](auto& job) {
       job.ranks()[2].leaked_bytes_per_s = 10'000'000;
       job.Train(55, {});
     },
     "memory_leak [2]", "600 MB a minute"},
    {"AllFillACache",
     [](auto& job) {
       for (auto& rank : job.ranks()) rank.leaked_bytes_per_s = 10'000'000;
       job.Train(130, {});
     },
     ""},
    {"AllLeak",
     [](auto& job) {
       for (auto& rank : job.ranks()) rank.leaked_bytes_per_s = 1'000'000;
       job.Train(600, {.step_ms = 2000});
     },
     "memory_leak [0,1]", "run out in 1h 23m", 2, 0},
    {"GrowsOnce",
     [](auto& job) {
       job.ranks()[2].leaked_bytes_per_s = 100'000'000;
       job.Train(20, {});
       job.ranks()[2].leaked_bytes_per_s = 0;
       job.Train(20, {});
     },
     ""},
};

class SamplesTest : public testing::TestWithParam<SampledCase> {};

TEST_P(SamplesTest, GiveTheVerdict) {
  const SampledCase& expected = GetParam();
  SampledRanks job(expected.ranks);
  job.Train(expected.training_seconds, {});
  expected.after_training(job);
  const v1::WhyReport report = WhyOf(NodesOf(job));
  ASSERT_EQ(report.run(), "run");
  const std::string verdict = InBrief(report);
  // Where a rank was last seen is chance, if it has gone.
  EXPECT_EQ(std::string(expected.verdict).ends_with(']') ? verdict.substr(0, verdict.rfind(']') + 1)
                                                         : verdict,
            expected.verdict);
  if (report.diagnoses().empty()) return;
  EXPECT_THAT(report.diagnoses(0).finding() + report.diagnoses(0).advice(),
              HasSubstr(expected.words));
}

INSTANTIATE_TEST_SUITE_P(Jobs, SamplesTest, testing::ValuesIn(kSampledCases),
                         [](const auto& test) { return test.param.name; });

TEST(SampledJobTest, BlamesNobodyAtAnyMomentOfNoisyJobs) {
  for (const int64_t step_ms : {100, 1000, 5000}) {
    SampledRanks job(8, step_ms);
    job.Train(120, {.step_ms = step_ms, .jitter = 0.6});
    const Nodes nodes = NodesOf(job);
    for (int64_t end_ms = SampledRanks::kDefaultOriginMs + 4000; end_ms < job.now_ms();
         end_ms += 4000) {
      v1::WhyRequest request;
      request.mutable_filter()->mutable_range()->mutable_end()->set_unix_ns(end_ms * 1'000'000);
      EXPECT_EQ(InBrief(Ask(AnswerWhy, request, nodes).reports(0)), "")
          << step_ms << " at " << end_ms;
    }
  }
}

TEST(SampledJobTest, JudgesOnlyTheProcessesThatReplacedAHungJob) {
  SampledRanks hung(4);
  hung.Train(10, {});
  BlockOnRead(hung, 30);
  SampledRanks restarted(4, 2, hung.now_ms() + 3000);
  restarted.Train(10, {});
  SnapshotBuilder builder;
  AddSamples(hung, builder);
  AddSamples(restarted, builder);
  const Nodes nodes = {builder.Build()};
  EXPECT_EQ(InBrief(WhyOf(nodes)), "");
  EXPECT_THAT(Ask(AnswerStacks, {}, nodes).reports(0).finding(), HasSubstr("4 ranks in"));

  v1::WhyRequest earlier;
  earlier.mutable_filter()->mutable_range()->mutable_end()->set_unix_ns((hung.now_ms() - 5000) *
                                                                        1'000'000);
  EXPECT_EQ(InBrief(Ask(AnswerWhy, earlier, nodes).reports(0)), "stuck [1] data.py:88 __getitem__");
}

// The console's log, in which only rank 0 prints a line for each second of training.
void AddConsole(int steps, SnapshotBuilder& builder) {
  SourceBuilder& log = builder.AddSource("output.log", SourceFormat::kLog);
  const uint32_t track = log.AddTrack({.name = "steps"});
  for (int step = 0; step < steps; ++step) {
    const std::string args = absl::StrCat(R"({"steps":1,"step":)", 5000 + step, "}");
    log.Add({.track = track,
             .start_ns = (SampledRanks::kDefaultOriginMs + 1000 * step) * 1'000'000,
             .dur_ns = 1'000'000'000,
             .name = "step",
             .args = args,
             .role = Role::kStep});
  }
}

TEST(SampledJobTest, HasFinishedOnceAllRanksHaveExited) {
  for (const bool exited : {true, false}) {
    SampledRanks job(2);
    job.Train(20, {});
    job.End(exited ? "exit" : "vanished");
    SnapshotBuilder builder;
    AddSamples(job, builder);
    EXPECT_EQ(WhyOf({builder.Build()}).state() == v1::StallReport::STATE_FINISHED, exited);
  }
}

TEST(SampledJobTest, KnowsTheStepOfAFailureThatTheLogDoesNot) {
  SampledRanks job(2);
  job.Train(20, {.step_ms = 500});
  SnapshotBuilder builder;
  SourceBuilder& log = builder.AddSource("output.log", SourceFormat::kLog);
  log.Add({.track = log.AddTrack({.kind = EventKind::kInstant, .name = "failures"}),
           .start_ns = job.now_ms() * 1'000'000,
           .name = "ValueError",
           .role = Role::kException});
  AddSamples(job, builder);
  const v1::WhyReport report = WhyOf({builder.Build()});
  ASSERT_EQ(report.diagnoses_size(), 1);
  EXPECT_EQ(report.diagnoses(0).cause(), "exception");
  EXPECT_NEAR(report.diagnoses(0).step(), 40, 2);
}

TEST(SampledJobTest, IsOneAttemptWithItsLogWhoseStepsCount) {
  SampledRanks job(2);
  job.Train(20, {.counts_steps = false});
  job.Stand(70, 0, kLock, kLock);
  SnapshotBuilder builder;
  AddConsole(20, builder);
  AddSamples(job, builder);
  const Nodes nodes = Spread(builder.Build(), 2);
  const v1::WhyReport report = WhyOf(nodes);
  EXPECT_EQ(InBrief(report), "stuck [] train.py:66 main");
  EXPECT_EQ(report.step(), 5019);
  EXPECT_EQ(Ask(AnswerStragglers, {}, nodes).reports(0).compared().workers(), 2);
}

TEST(SampledJobTest, StacksAndStallsPutTheOddRankFirst) {
  SampledRanks job(16);
  job.Train(5, {});
  job.Stand(15, 9, kLock, kBackward);
  const Nodes nodes = NodesOf(job);
  const v1::StacksReport stacks = Ask(AnswerStacks, {}, nodes).reports(0);
  ASSERT_EQ(stacks.groups_size(), 2);
  EXPECT_EQ(stacks.groups(0).workers(0).rank(), 9);
  EXPECT_THAT(stacks.groups(0).position().stack(),
              testing::ElementsAre("/job/train.py:90 <module>", "/job/train.py:66 main"));
  EXPECT_EQ(stacks.groups(1).workers_size(), 15);
  EXPECT_EQ(BriefStack(stacks.groups(1).position().stack()),
            "train.py:64 main > __init__.py:350 backward");

  const v1::StallReport stalls = Ask(AnswerStalls, {}, nodes).reports(0);
  EXPECT_EQ(stalls.stalled_size(), 16);
  EXPECT_THAT(stalls.finding(), HasSubstr("Suspect rank 9 on gpu1 (train.py:66 main)"));
}

}  // namespace
}  // namespace tracectl
