// The commands that print an analysis, on files as their producers write them.

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/e2e/json_rows.h"
#include "tests/support/process.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_daemon.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

constexpr char kPhaseRules[] = R"(trace:
  timestamp_unit: datetime
  timestamp_format: '%Y-%m-%d %H:%M:%S,%f'
  events:
    - name: 数据加载
      start_pattern: '^(\S+ \S+) step (\d+) load start'
      end_pattern: '^(\S+ \S+) step (\d+) load end'
      id_group: 2
      tid: 1
    - name: backward
      start_pattern: '^(\S+ \S+) step (\d+) backward start'
      end_pattern: '^(\S+ \S+) step (\d+) backward end'
      id_group: 2
      tid: 2
)";

std::string PhaseLine(int time_ms, int step, const char* what) {
  return absl::StrFormat("2024-05-01 10:00:%02d,%03d step %d %s\n", time_ms / 1000, time_ms % 1000,
                         step, what);
}

// Rank 1 loads slowly from step 10 of 20.  Rank 2 then never finishes loading.
void WritePhaseLogs(const TempDir& dir) {
  for (int rank = 0; rank < 3; ++rank) {
    std::string log;
    int now_ms = 0;
    for (int step = 0; step < 20; ++step) {
      const int loaded_ms = now_ms + (rank == 1 && step >= 10 ? 60 : 10);
      absl::StrAppend(&log, PhaseLine(now_ms, step, "load start"),
                      PhaseLine(loaded_ms, step, "load end"),
                      PhaseLine(loaded_ms, step, "backward start"));
      log += PhaseLine(now_ms += step >= 10 ? 150 : 100, step, "backward end");
    }
    log += PhaseLine(now_ms, 20, "load start");
    if (rank != 2)
      log += PhaseLine(now_ms + 10, 20, "load end") + PhaseLine(now_ms + 10, 20, "backward start");
    dir.Append(absl::StrCat("job/rank", rank, ".log"), log);
  }
}

// Each step launches one kernel.
std::string WriteStepsTrace(const TempDir& dir, const char* name, int steps, int kernel_us) {
  std::vector<std::string> events;
  events.reserve(steps);
  for (int step = 0; step < steps; ++step) {
    events.push_back(absl::StrFormat(
        R"({"ph":"X","cat":"user_annotation","name":"ProfilerStep#%1$d","pid":9,"tid":9,"ts":%2$d,"dur":1000},
           {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":%3$d,"dur":5},
           {"ph":"s","cat":"ac2g","name":"ac2g","id":%1$d,"pid":9,"tid":9,"ts":%3$d},
           {"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":%4$d,"dur":%5$d},
           {"ph":"f","bp":"e","cat":"ac2g","name":"ac2g","id":%1$d,"pid":0,"tid":7,"ts":%4$d})",
        step, 1000 * step, 1000 * step + 10, 1000 * step + 20, kernel_us));
  }
  return dir.Write(name, absl::StrCat(R"({"traceEvents":[)", absl::StrJoin(events, ","), "]}"));
}

TEST(AnalysesTest, StatsAndBreakdownOfATrace) {
  const TempDir dir;
  const std::string trace = WriteStepsTrace(dir, "trace.json", 3, 400);
  const auto stats = TracectlRows({"stats", trace, "--sort", "self"});
  EXPECT_THAT(ValuesOf(stats, "name"), ElementsAre("ProfilerStep#*", "gemm", "cudaLaunchKernel"));
  EXPECT_THAT(ValuesOf(stats, "gpu_ns"), ElementsAre("1200000", "0", "1200000"));
  EXPECT_THAT(
      ValuesOf(TracectlRows({"stats", trace, "--name", "gemm", "--by", "name,step"}), "step"),
      ElementsAre("0", "1", "2"));
  EXPECT_THAT(ValuesOf(TracectlRows({"stats", trace, "--name", "gemm", "--histogram"}), "count"),
              ElementsAre("3"));
  EXPECT_THAT(TracectlOutput({"stats", trace}), StartsWith("Most self time: ProfilerStep#*"));
  EXPECT_EQ(RunTracectl({"stats", trace, "--by", "colour"}).exit_code, 2);

  EXPECT_THAT(ValuesOf(TracectlRows({"breakdown", trace}), "idle_ns"), ElementsAre("1200000"));
  EXPECT_THAT(ValuesOf(TracectlRows({"breakdown", trace, "--by", "step"}), "step"),
              ElementsAre("0", "1", "2"));
  EXPECT_THAT(ValuesOf(TracectlRows({"breakdown", trace, "--gaps", "1"}), "dur_ns"),
              ElementsAre("600000"));
}

TEST(AnalysesTest, DiffGatesOnARegression) {
  const TempDir dir;
  const std::string old_trace = WriteStepsTrace(dir, "old.json", 3, 400);
  const std::string new_trace = WriteStepsTrace(dir, "new.json", 5, 440);
  const Finished failed = RunTracectl({"diff", old_trace, new_trace, "--fail-above", "5%"});
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_THAT(failed.err, HasSubstr("GPU work grew by 10.0%"));
  EXPECT_THAT(failed.out, HasSubstr("gemm"));
  const std::pair<Arguments, int> cases[] = {
      {{old_trace, new_trace, "--fail-above", "15%"}, 0},
      {{new_trace, old_trace, "--fail-above", "5%"}, 0},
      {{old_trace, old_trace, "--fail-above", "0"}, 0},
      {{old_trace, new_trace, "--fail-above", "50%", "--name", "misspelt"}, 1},
      {{old_trace, dir.Path("missing.json")}, 1},
      {{old_trace, new_trace, "--fail-above", "much"}, 2}};
  for (const auto& [arguments, exit_code] : cases) {
    const Finished finished = RunTracectl(Arguments{"diff"} + arguments);
    EXPECT_EQ(finished.exit_code, exit_code) << absl::StrJoin(arguments, " ") << finished;
  }
}

TEST(AnalysesTest, SummaryLeadsToTheCommandsThatDigFurther) {
  const TempDir dir;
  WritePhaseLogs(dir);
  WriteStepsTrace(dir, "whole.json", 3, 400);
  dir.Write("job/cut.json", dir.Read("whole.json").substr(0, 900));
  const Arguments job = {dir.Path("job"), "--rules", dir.Write("rules.yaml", kPhaseRules)};
  const std::string summary = TracectlOutput(Arguments{"summary"} + job);
  for (const char* part : {"3 ranks", "Suspect rank 2", "$ tracectl stalls /",
                           "holds the others back in 数据加载 since step 10",
                           "slowed from 100 ms to 150 ms", "1 GPU", "gemm", "cut.json"}) {
    EXPECT_THAT(summary, HasSubstr(part));
  }
  EXPECT_THAT(ValuesOf(TracectlRows(Arguments{"summary"} + job), "straggler_rank"),
              ElementsAre("1"));
  EXPECT_THAT(ValuesOf(TracectlRows(Arguments{"stragglers"} + job), "lost_ns"),
              ElementsAre("500000000"));
  EXPECT_THAT(ValuesOf(TracectlRows(Arguments{"stalls"} + job), "rank"),
              ElementsAre("2", "0", "1"));
  EXPECT_THAT(TracectlOutput(Arguments{"stalls"} + job), HasSubstr("02,500 step 20 load start"));
  EXPECT_THAT(TracectlRows(Arguments{"stalls", "--range", "..2s"} + job), IsEmpty());
}

TEST(AnalysesTest, StallsWaitsForALiveStall) {
  const TempDir dir;
  for (const char* log : {"job/rank0.log", "job/rank1.log", "job/rank2.log"})
    dir.Write(log, "starting\n");
  TestDaemon daemon({"--watch", dir.Path("job"), "--rules", dir.Write("rules.yaml", kPhaseRules)});
  daemon.WaitForFiles();
  ChildProcess waiting(Arguments{BuiltProgram("tracectl")} +
                       daemon.With({"stalls", "--wait", "--patience", "1s", "--format", "jsonl"}));
  WritePhaseLogs(dir);
  const Finished finished = waiting.Wait();
  EXPECT_EQ(finished.exit_code, 0) << finished;
  EXPECT_THAT(ValuesOf(ParseJsonRows(finished.out), "rank"), ElementsAre("2"));
}

TEST(AnalysesTest, WhyWaitsPastACaughtErrorForTheOneThatEndsTheJob) {
  const auto steps = [](int first) {
    std::string lines;
    for (int step = first; step < first + 5; ++step) {
      absl::StrAppend(&lines, " iteration ", step, "/ 99 | consumed samples: 8 | ",
                      "elapsed time per iteration (ms): 50.0 | lm loss: 2.5 |\n");
    }
    return lines;
  };
  const std::string frames =
      "Traceback (most recent call last):\n  File \"train.py\", line 7, in <module>\n";
  const TempDir dir;
  dir.Write("job/train.log", steps(1) + frames + "OSError: retrying\n" + steps(6));
  TestDaemon daemon({"--watch", dir.Path("job")});
  daemon.WaitForFiles();
  ChildProcess waiting(Arguments{BuiltProgram("tracectl")} +
                       daemon.With({"why", "--wait", "--format", "jsonl"}));
  EXPECT_THAT(TracectlRows(daemon.With({"why"})), IsEmpty());
  dir.Append("job/train.log", frames + "OSError: [Errno 28] No space left on device\n" +
                                  "srun: error: n1: task 0: Exited with exit code 1\n");
  const Finished finished = waiting.Wait();
  EXPECT_EQ(finished.exit_code, 0) << finished;
  EXPECT_THAT(ValuesOf(ParseJsonRows(finished.out), "cause"), ElementsAre("disk_full"));
  EXPECT_THAT(ValuesOf(ParseJsonRows(finished.out), "step"), ElementsAre("10"));
}

TEST(AnalysesTest, StatusShowsAStallUnasked) {
  const TempDir dir;
  const auto watchdog = [](int rank, int enqueued) {
    return absl::StrFormat(
        "[rank%1$d]:[E520 06:31:05.050097785 ProcessGroupNCCL.cpp:757] [Rank %1$d] Watchdog caught "
        "collective "
        "operation timeout: WorkNCCL(SeqNum=8, OpType=ALLREDUCE, Timeout(ms)=600000) ran for "
        "600012 milliseconds "
        "before timing out.\n[rank%1$d]:[E520 06:31:05.050228272 ProcessGroupNCCL.cpp:2396] [PG ID "
        "0 PG GUID "
        "0(default_pg) Rank %1$d] PG status: last enqueued work: %2$d, last completed work: 7\n",
        rank, enqueued);
  };
  dir.Write("job/train.log", "starting\n");
  TestDaemon daemon({"--watch", dir.Path("job")});
  daemon.WaitForFiles();
  EXPECT_THAT(TracectlOutput(daemon.With({"status"})), Not(HasSubstr("Run job")));
  dir.Append("job/train.log", watchdog(0, 12) + watchdog(1, 12) + watchdog(2, 8));
  daemon.WaitForFiles();
  EXPECT_THAT(TracectlOutput(daemon.With({"status"})),
              HasSubstr("Run job: Ranks 0-2 timed out in a collective. Suspect rank 2"));
  const auto rows = TracectlRows(daemon.With({"stalls"}));
  EXPECT_THAT(ValuesOf(rows, "rank"), ElementsAre("2", "0", "1"));
  EXPECT_THAT(ValuesOf(rows, "suspect"), ElementsAre("true", "false", "false"));
  EXPECT_EQ(rows[0].at("name"), "hung_collective");
}

}  // namespace
}  // namespace tracectl
