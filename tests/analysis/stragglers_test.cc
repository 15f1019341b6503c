#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/analysis/ask.h"
#include "tests/analysis/simulated_job.h"

namespace tracectl {
namespace {

using testing::HasSubstr;
using Report = v1::StragglerReport;

constexpr int64_t kMillisecond = 1'000'000;

// The milliseconds that a rank adds to a phase. "unlogged" follows the optimizer, and "metrics" is
// logged only where it takes time.
using ExtraMs = std::function<int(int rank, int step, const std::string& phase)>;

struct ExactJob {
  int ranks = 4;
  int steps = 40;
  bool ids = true;
  ExtraMs extra_ms;
  int killed_at_step = -1;  // It then starts again from step 0, a minute later.
};

// Logs with no noise, of steps that take 100 ms and in which all ranks leave backward together.
std::shared_ptr<const Snapshot> ExactLogs(const ExactJob& job) {
  const std::pair<std::string, int> phases[] = {{"data_load", 5}, {"forward", 30},
                                                {"backward", 55}, {"optimizer", 10},
                                                {"metrics", 0},   {"unlogged", 0}};
  SnapshotBuilder builder;
  std::vector<SourceBuilder*> logs;
  for (int rank = 0; rank < job.ranks; ++rank) {
    logs.push_back(&builder.AddSource(absl::StrCat(rank, ".log"), SourceFormat::kLog));
    for (size_t i = 0; i < std::size(phases); ++i) logs.back()->AddTrack({}, rank);
  }
  std::vector<int64_t> now_ms(job.ranks);
  for (int step = 0; step < job.steps; ++step) {
    const int number = step - (step >= job.killed_at_step ? std::max(job.killed_at_step, 0) : 0);
    const std::string args = job.ids ? absl::StrCat(R"({"id":)", number, "}") : "";
    for (int rank = 0; step == job.killed_at_step && rank < job.ranks; ++rank) {
      logs[rank]->Add({.track = 1,
                       .start_ns = (now_ms[rank] + rank * 7000) * kMillisecond,
                       .dur_ns = kOpenDuration,
                       .name = "forward"});
      now_ms[rank] += 60'000;
    }
    for (uint32_t track = 0; track < std::size(phases); ++track) {
      const auto& [phase, usual_ms] = phases[track];
      const std::vector<int64_t> starts_ms = now_ms;
      for (int rank = 0; rank < job.ranks; ++rank)
        now_ms[rank] += usual_ms + job.extra_ms(rank, step, phase);
      if (phase == "backward") now_ms.assign(job.ranks, std::ranges::max(now_ms));
      for (int rank = 0; rank < job.ranks; ++rank) {
        if (phase == "unlogged" || now_ms[rank] == starts_ms[rank]) continue;
        logs[rank]->Add({.track = track,
                         .start_ns = (starts_ms[rank] + rank * 7000) * kMillisecond,
                         .dur_ns = (now_ms[rank] - starts_ms[rank]) * kMillisecond,
                         .name = phase,
                         .args = args});
      }
    }
  }
  return builder.Build();
}

ExtraMs Slow(const std::vector<int>& ranks, const std::string& phase, int since_step,
             int every = 1) {
  return [=](int rank, int step, const std::string& own) {
    const bool slow = std::ranges::count(ranks, rank) > 0 && own == phase && step >= since_step;
    return slow && step % every == 0 ? 50 : 0;
  };
}

Report ReportOn(const ExactJob& job) {
  v1::StragglersRequest request;
  request.set_heat_map(true);
  return Ask(AnswerStragglers, request, Spread(ExactLogs(job), 2)).reports(0);
}

std::string RowsOf(const Report& report) {
  std::string text;
  for (const v1::Straggler& row : report.stragglers()) {
    absl::StrAppend(&text, row.worker().rank(), " ", row.phase(), " since ", row.since_step(),
                    " lost ", row.lost_ns() / kMillisecond, ";");
  }
  return text;
}

TEST(StragglersTest, JudgesEachAttemptByItself) {
  const auto slow = [](int first_rank, int second_rank) {
    return [=](int rank, int step, const std::string& phase) {
      return step < 40 ? Slow({first_rank}, "data_load", 10)(rank, step, phase)
                       : Slow({second_rank}, "forward", 70)(rank, step, phase);
    };
  };
  const Report cured = ReportOn({.steps = 80, .extra_ms = slow(2, -1), .killed_at_step = 40});
  EXPECT_THAT(cured.finding(),
              HasSubstr("steps 0 to 39: none found. Before the job was restarted, rank 2 held"));
  EXPECT_FALSE(cured.has_slowdown());

  const Report moved = ReportOn({.steps = 80, .extra_ms = slow(2, 1), .killed_at_step = 40});
  ASSERT_EQ(RowsOf(moved), "1 forward since 30 lost 500;2 data_load since 10 lost 1500;");
  EXPECT_FALSE(moved.stragglers(0).before_restart());
  EXPECT_TRUE(moved.stragglers(1).before_restart());
}

TEST(StragglersTest, SaysWhichRanksItCouldNotJudge) {
  v1::StragglersRequest request;
  for (const int rank : {0, 1, 3}) request.mutable_filter()->add_ranks(rank);
  const auto logs = ExactLogs({.extra_ms = Slow({2}, "data_load", 0)});
  EXPECT_THAT(Ask(AnswerStragglers, request, {logs}).reports(0).advice(),
              HasSubstr("Rank 2 had no steps"));
}

TEST(StragglersTest, BlamesTheCauseAndNotThoseWhoWait) {
  const struct {
    const char* name;
    ExactJob job;
    const char* rows;
  } cases[] = {
      {"one of four", {.extra_ms = Slow({2}, "data_load", 20)}, "2 data_load since 20 lost 1000;"},
      {"one of two",
       {.ranks = 2, .extra_ms = Slow({1}, "forward", 20)},
       "1 forward since 20 lost 1000;"},
      {"one of two, always",
       {.ranks = 2, .extra_ms = Slow({0}, "forward", 0)},
       "0 forward since 0 lost 2000;"},
      {"after the wait",
       {.ranks = 2, .extra_ms = Slow({1}, "optimizer", 20)},
       "1 optimizer since 20 lost 1000;"},
      {"half",
       {.extra_ms = Slow({0, 1}, "forward", 30)},
       "0 forward since 30 lost 500;1 forward since 30 lost 500;"},
      {"between phases",
       {.extra_ms = Slow({3}, "unlogged", 19)},
       "3 after optimizer since 19 lost 1000;"},
      {"every fourth step",
       {.extra_ms = Slow({1}, "data_load", 4, 4)},
       "1 data_load since 4 lost 450;"},
      {"no step numbers",
       {.ids = false, .extra_ms = Slow({2}, "forward", 20)},
       "2 forward since 20 lost 1000;"},
  };
  for (const auto& [name, job, rows] : cases) EXPECT_EQ(RowsOf(ReportOn(job)), rows) << name;
}

TEST(StragglersTest, BlamesNoOneForWhatIsNormal) {
  const std::pair<const char*, ExactJob> cases[] = {
      {"one rank's own phase", {.extra_ms = Slow({0}, "metrics", 0)}},
      {"the same, of two ranks", {.ranks = 2, .extra_ms = Slow({0}, "metrics", 0)}},
      {"its occasional phase", {.ranks = 2, .extra_ms = Slow({0}, "metrics", 0, 10)}},
      {"an unlogged checkpoint", {.extra_ms = Slow({0}, "unlogged", 0, 5)}},
      {"two slow steps", {.extra_ms = Slow({1}, "forward", 38)}},
      {"a heavy stage", {.ranks = 8, .extra_ms = Slow({6, 7}, "forward", 0)}},
  };
  for (const auto& [name, job] : cases) {
    const Report report = ReportOn(job);
    EXPECT_EQ(RowsOf(report), "") << name;
    EXPECT_THAT(report.finding(), HasSubstr("none found")) << name;
  }
  EXPECT_THAT(ReportOn(cases[5].second).advice(), HasSubstr("ranks 6-7"));
}

TEST(StragglersTest, SaysWhenItCannotTell) {
  const std::pair<ExactJob, const char*> cases[] = {
      {{.extra_ms = Slow({2}, "backward", 20)}, "backward"},
      {{.extra_ms = Slow({0, 1, 2}, "data_load", 20)}, "data_load"},
      {{.ranks = 1, .extra_ms = Slow({0}, "forward", 20)}, "forward"}};
  for (const auto& [job, phase] : cases) {
    const Report report = ReportOn(job);
    EXPECT_EQ(RowsOf(report), "") << phase;
    EXPECT_THAT(report.finding(), HasSubstr("cannot tell"));
    EXPECT_THAT(report.finding(), HasSubstr("from 100 ms to 150 ms at step 20"));
    EXPECT_EQ(report.slowdown().phase(), phase);
    EXPECT_THAT(report.advice(), HasSubstr("tracectl run"));
  }
}

TEST(StragglersTest, SamplesALongRunAndStillCountsItsCost) {
  const Report report = ReportOn({.steps = 6000, .extra_ms = Slow({1}, "forward", 1000)});
  ASSERT_EQ(report.stragglers_size(), 1);
  EXPECT_NEAR(report.stragglers(0).since_step(), 1000, 15);
  EXPECT_NEAR(report.stragglers(0).lost_ns(), 5000 * 50 * kMillisecond, 1000 * kMillisecond);
  EXPECT_LE(report.heat_map().steps_size(), 256);
}

TEST(StragglersTest, HeatMapShowsTheDelayAndNotTheWaits) {
  const v1::HeatMap map = ReportOn({.extra_ms = Slow({2}, "data_load", 20)}).heat_map();
  ASSERT_EQ(map.lines_size(), 4);
  EXPECT_EQ(map.lines(2).delays_ns(19), 0);
  EXPECT_EQ(map.lines(2).delays_ns(20), 50 * kMillisecond);
  EXPECT_EQ(map.phases(map.lines(2).phase_indexes(20)), "data_load");
  EXPECT_EQ(map.lines(2).starts_ns(20), (2 * 7000 + 20 * 100) * kMillisecond);
  EXPECT_EQ(map.lines(1).delays_ns(20), 0);
}

TEST(StragglersTest, TracesDecideWhatLogsCannotAndMeasureTheClocks) {
  SimulatedJob job(7);
  job.ranks = 16;
  job.tensor_ranks = 2;
  job.waits_in_backward = true;
  job.checkpoint_every = 1000;
  job.delay_s = [&](int rank, int step, SimulatedJob::Phase phase) {
    return rank == 11 && step >= 20 && phase == SimulatedJob::kBackward ? job.step_s : 0;
  };
  job.Run();
  SnapshotBuilder builder;
  job.AddLogs(SimulatedJob::Logging::kPhases, job.EndOfJob() + 10, &builder);
  job.AddTraces(25, 4, &builder);
  const Report report = Ask(AnswerStragglers, {}, Spread(builder.Build(), 3)).reports(0);
  ASSERT_EQ(report.stragglers_size(), 1);
  EXPECT_EQ(report.stragglers(0).worker().rank(), 11);
  EXPECT_EQ(report.stragglers(0).phase(), "GPU compute");
  EXPECT_NEAR(report.slowdown().since_step(), 20, 1);
  ASSERT_EQ(report.clock_offsets_size(), 16);
  EXPECT_NEAR(report.clock_offsets(15).offset_ns(), job.Stamp(15, 0) - job.Stamp(0, 0), 2);
}

TEST(StragglersTest, MatchesCollectivesInTracesThatMarkNoSteps) {
  SnapshotBuilder builder;
  for (int rank = 0; rank < 3; ++rank) {
    SourceBuilder& trace = builder.AddSource(absl::StrCat(rank, ".json"));
    const uint32_t stream = trace.AddTrack({.device = Device::kGpu}, rank);
    for (int64_t i = 0; i < 30; ++i) {
      const int64_t late_ns = rank == 1 ? 40'001 : 0;
      trace.Add({.track = stream,
                 .start_ns = i * 100'000 + late_ns,
                 .dur_ns = 60'000 - late_ns,
                 .name = "ncclKernel_AllReduce",
                 .category = "kernel"});
    }
  }
  const Report report = Ask(AnswerStragglers, {}, {builder.Build()}).reports(0);
  ASSERT_EQ(report.stragglers_size(), 1);
  EXPECT_EQ(report.stragglers(0).worker().rank(), 1);
  EXPECT_NEAR(report.stragglers(0).lost_ns(), 30 * 40'000, 3 * 40'000);
  EXPECT_FALSE(report.stragglers(0).has_since_step());
}

}  // namespace
}  // namespace tracectl
