#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "daemon/analysis/collect/silence.h"
#include "gmock/gmock.h"
#include "tests/analysis/ask.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

using v1::StallReport;

constexpr int64_t kSecond = 1'000'000'000;

// Four ranks, of which the last has printed a line after each of 20 steps of one second.
class FrameworkLog {
 public:
  FrameworkLog() : log_(builder_.AddSource("slurm.out", SourceFormat::kLog)) {
    for (int rank = 0; rank < 4; ++rank) {
      log_.AddTrack({}, rank);
      log_.AddTrack({.kind = EventKind::kInstant}, rank);
    }
    Steps(3, 0, 20);
  }

  void Steps(int rank, int first_second, int count) {
    for (int second = first_second; second < first_second + count; ++second) {
      Slice(rank, "step", second, kSecond, absl::StrCat(R"({"steps":1,"step":)", second + 1, "}"));
    }
  }
  void Slice(uint32_t rank, const char* name, int second, int64_t dur_ns,
             const std::string& args = "") {
    log_.Add({.track = 2 * rank,
              .start_ns = second * kSecond,
              .dur_ns = dur_ns,
              .name = name,
              .args = args,
              .lines = "a line"});
  }
  void Instant(uint32_t rank, const char* name, int second, const char* category = "",
               const std::string& args = "") {
    log_.Add({.track = 2 * rank + 1,
              .start_ns = second * kSecond,
              .name = name,
              .category = category,
              .args = args});
  }
  void Failure(int rank, const char* name, int second) { Instant(rank, name, second, "failure"); }
  void Watchdog(int rank, int second, const char* group, int enqueued, int completed) {
    Failure(rank, "nccl_timeout", second);
    Instant(rank, "nccl_status", second, "nccl",
            absl::StrCat(R"({"group":")", group, R"(","last_enqueued":)", enqueued,
                         R"(,"last_completed":)", completed, "}"));
  }

  // Logs a phase, and then the step's own line unless it stops before that.
  void StepWithPhase(uint32_t rank, int second, int64_t delay_ns, bool ends = true) {
    log_.Add({.track = 2 * rank,
              .start_ns = second * kSecond + delay_ns,
              .dur_ns = kSecond / 2,
              .name = "forward",
              .args = absl::StrCat(R"({"step":)", second + 1, "}")});
    if (ends) Steps(rank, second, 1);
  }

  // As a daemon that follows it sees it, some time after its last event.
  StallReport After(int quiet_seconds, const v1::StallsRequest& request = {}) {
    log_.info.state = SourceState::kLive;
    log_.info.arrived_ns = absl::GetCurrentTimeNanos() - quiet_seconds * kSecond;
    return Ask(AnswerStalls, request, {builder_.Build()}).reports(0);
  }

 private:
  SnapshotBuilder builder_;
  SourceBuilder& log_;
};

TEST(StallsTest, JudgesHowALogEnds) {
  const struct {
    const char* name;
    std::function<void(FrameworkLog&)> write;
    int quiet_seconds;
    StallReport::State state;
    std::vector<int> suspects;
  } cases[] = {
      {"a short silence", [](auto&) {}, 5, StallReport::STATE_PROGRESSING},
      {"one that may be a first evaluation", [](auto&) {}, 200, StallReport::STATE_PAUSED},
      {"a long silence", [](auto&) {}, 400, StallReport::STATE_STALLED},
      {"one no longer than an earlier one", [](auto& log) { log.Steps(3, 420, 20); }, 400,
       StallReport::STATE_PROGRESSING},
      {"one after a restart from the end",
       [](auto& log) {
         log.Instant(3, "finished", 20);
         log.Steps(3, 420, 20);
       },
       400, StallReport::STATE_STALLED},
      {"one after a restart from a hang",
       [](auto& log) {
         log.Slice(3, "forward", 20, kOpenDuration);
         for (int second = 420; second < 440; ++second) log.StepWithPhase(3, second, 0);
       },
       400, StallReport::STATE_STALLED},
      {"one no longer than that after an epoch's last load",
       [](auto& log) {
         log.Slice(3, "data_load", 20, kOpenDuration);
         log.Slice(3, "data_load", 420, 1);
         log.Steps(3, 420, 20);
       },
       400, StallReport::STATE_PROGRESSING},
      {"another rank saves", [](auto& log) { log.Slice(0, "checkpoint", 20, kOpenDuration); }, 600,
       StallReport::STATE_PAUSED},
      {"a save that is only announced", [](auto& log) { log.Instant(3, "checkpoint", 20); }, 600,
       StallReport::STATE_PAUSED},
      {"an evaluation that ended within the second",
       [](auto& log) {
         log.Instant(3, "evaluation", 21);
         log.Slice(3, "eval", 20, kSecond);
       },
       600, StallReport::STATE_STALLED},
      {"a save that never ends",
       [](auto& log) { log.Slice(0, "checkpoint", 20, kOpenDuration); },
       7200,
       StallReport::STATE_STALLED,
       {0}},
      {"an init that logged no end", [](auto& log) { log.Slice(1, "init", -100, kOpenDuration); },
       400, StallReport::STATE_STALLED},
      {"the end", [](auto& log) { log.Instant(0, "finished", 20); }, 7200,
       StallReport::STATE_FINISHED},
      {"the end, from a process that was quiet since start-up",
       [](auto& log) {
         log.Slice(0, "init", -100, kSecond);
         log.Instant(0, "finished", 21);
       },
       7200, StallReport::STATE_FINISHED},
      {"a launcher that does not say which rank died",
       [](auto& log) { log.Failure(0, "launch_failed", 21); }, 60, StallReport::STATE_FAILED},
      {"a job that went on after its end", [](auto& log) { log.Instant(0, "finished", 2); }, 400,
       StallReport::STATE_STALLED},
      {"a NaN loss", [](auto& log) { log.Failure(3, "nan_loss", 20); }, 1,
       StallReport::STATE_PROGRESSING},
      {"an error that was caught", [](auto& log) { log.Failure(1, "out_of_memory", 5); }, 1,
       StallReport::STATE_PROGRESSING},
      {"a cancelled job", [](auto& log) { log.Failure(0, "cancelled", 21); }, 600,
       StallReport::STATE_ENDED},
      {"a hung job at its time limit", [](auto& log) { log.Failure(0, "cancelled", 900); }, 1,
       StallReport::STATE_STALLED},
      {"a crash",
       [](auto& log) { log.Failure(2, "worker_failed", 21); },
       1,
       StallReport::STATE_FAILED,
       {2}},
      {"a rank that was left behind",
       [](auto& log) { log.Steps(1, 0, 5); },
       1,
       StallReport::STATE_STALLED,
       {1}},
      {"timeouts after an error",
       [](auto& log) {
         log.Failure(1, "out_of_memory", 20);
         for (const int rank : {0, 2, 3}) log.Watchdog(rank, 620, "0", 9, 8);
       },
       1,
       StallReport::STATE_FAILED,
       {1}},
      {"timeouts of all ranks alike, one of them first",
       [](auto& log) {
         for (const int rank : {0, 1, 2, 3}) log.Watchdog(rank, 620 + rank, "0", 9, 8);
         log.Failure(0, "root_cause", 630);
       },
       1, StallReport::STATE_STALLED},
      {"a rank that is behind only because it waits in another group",
       [](auto& log) {
         for (const int rank : {0, 1}) log.Watchdog(rank, 620, "0", 9, 8);
         log.Watchdog(2, 620, "0", 8, 8);
         log.Watchdog(2, 620, "tp", 5, 4);
       },
       1,
       StallReport::STATE_STALLED,
       {3}},
      {"timeouts from before a restart",
       [](auto& log) {
         log.Watchdog(0, 20, "0", 9, 8);
         log.Watchdog(1, 20, "0", 8, 8);
         log.Steps(3, 30, 20);
       },
       400, StallReport::STATE_STALLED},
  };
  for (const auto& [name, write, quiet_seconds, state, expected] : cases) {
    FrameworkLog log;
    write(log);
    const StallReport report = log.After(quiet_seconds);
    std::vector<int> suspects;
    for (const v1::StalledWorker& row : report.stalled()) {
      if (row.suspect()) suspects.push_back(row.worker().rank());
    }
    EXPECT_EQ(report.state(), state) << name << ": " << report.finding();
    EXPECT_EQ(suspects, expected) << name << ": " << report.finding();
  }
}

TEST(StallsTest, PhasesTellThatTheNextStepHasBegun) {
  FrameworkLog log;
  log.Slice(3, "forward", 20, kSecond / 2, R"({"step":21})");
  const StallReport report = log.After(60);
  ASSERT_EQ(report.stalled_size(), 1);
  EXPECT_EQ(report.stalled(0).step(), 21);
  EXPECT_EQ(report.stalled(0).phase(), "after forward");
}

TEST(StallsTest, StampsThatTieMakeNoSuspectButAnUnfinishedStepDoes) {
  for (const bool rank_2_ends : {true, false}) {
    FrameworkLog log;
    for (int second = 20; second < 30; ++second) {
      for (int rank = 0; rank < 4; ++rank) {
        const bool last = second == 29;
        log.StepWithPhase(rank, second, last && rank == 0 ? 0 : 1000,
                          rank_2_ends || !last || rank != 2);
      }
    }
    const StallReport report = log.After(400);
    EXPECT_THAT(report.finding(),
                testing::HasSubstr(rank_2_ends ? "cannot tell" : "Suspect rank 2 (after forward)"));
  }
}

TEST(StallsTest, AChosenPatienceAlsoHoldsBetweenSteps) {
  v1::StallsRequest request;
  request.set_patience_ns(30 * kSecond);
  EXPECT_EQ(FrameworkLog().After(20, request).state(), StallReport::STATE_PROGRESSING);
  EXPECT_EQ(FrameworkLog().After(40, request).state(), StallReport::STATE_STALLED);
}

TEST(StallsTest, ReportsThePace) {
  const StallReport report = FrameworkLog().After(3);
  EXPECT_EQ(report.step(), 20);
  EXPECT_EQ(report.step_ns(), kSecond);
  EXPECT_GE(report.silent_ns(), 3 * kSecond);
  EXPECT_TRUE(report.live());
}

TEST(StallsTest, ALogsAgeAllowsForZonesAndCopies) {
  constexpr int64_t kNow = 1'700'000'000 * kSecond;
  const struct {
    const char* name;
    int64_t stamp_age_s;
    int64_t file_age_s;
    int64_t age_s;
    Clock clock = Clock::kWall;
  } cases[] = {{"a clock that is a little behind", 40, 2, 2},
               {"a zone eight hours behind", 8 * 3600 + 3, 2, 2},
               {"a zone ahead", -3600, 2, 2},
               {"a job that hangs but still prints", 700, 2, 700},
               {"a fresh copy of an old log", 30 * 86400, 2, 30 * 86400},
               {"one with some estimated times", 30 * 86400, 2, 30 * 86400, Clock::kEstimated},
               {"estimates that fell behind", 700, 2, 2, Clock::kEstimated}};
  for (const auto& [name, stamp_age_s, file_age_s, age_s, clock] : cases) {
    const int64_t stamp_ns = kNow - stamp_age_s * kSecond;
    const SourceInfo log{.state = SourceState::kComplete,
                         .clock = clock,
                         .extent = {0, stamp_ns},
                         .modified_ns = kNow - file_age_s * kSecond};
    EXPECT_NEAR(AgeOf(log, stamp_ns, kNow), age_s * kSecond, 1e6) << name;
  }
}

}  // namespace
}  // namespace tracectl
