#include <algorithm>
#include <bit>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/wide_job.h"
#include "tests/bench/workloads.h"
#include "tests/support/sampled_ranks.h"

namespace tracectl {
namespace {

constexpr int64_t kTickMs = 5;

// Writes the labelled log of a job, and perhaps each rank's samples, up to any time.
class LiveJob {
 public:
  LiveJob(const TempDir& dir, int ranks, int64_t start_ms, bool sampled)
      : dir_(dir), ranks_(ranks), start_ms_(start_ms) {
    if (sampled) samples_.emplace(ranks, 1, start_ms);
  }

  // The ranks' lines are spread over each step, so that the daemon is never left alone.
  uint64_t WriteLinesUntil(int64_t time_ms) {
    std::string text;
    for (; start_ms_ + lines_ * kWideStepMs / ranks_ < time_ms; ++lines_) {
      const int64_t step = lines_ / ranks_;
      text += LabelledStepLine(ranks_, static_cast<int>(lines_ % ranks_), step + 1,
                               start_ms_ + step * kWideStepMs + lines_ % ranks_ / 100);
    }
    if (!text.empty()) dir_.Append("slurm-1.out", text);
    return text.size();
  }

  // As the probe does, it writes each rank's file twice a second, if it is called that often.
  void WriteSamplesUntil(int64_t time_ms) {
    constexpr int64_t kFlushMs = 500;
    if (!samples_) return;
    if (samples_->now_ms() < time_ms) {
      samples_->Train((time_ms - samples_->now_ms()) / 1e3, {.step_ms = 500});
    }
    const int64_t due = (time_ms - start_ms_) * ranks_ / kFlushMs;
    for (flushes_ = std::max(flushes_, due - ranks_); flushes_ < due; ++flushes_) {
      std::string& text = samples_->ranks()[flushes_ % ranks_].text;
      if (text.empty()) continue;
      dir_.Append(absl::StrCat("samples/", flushes_ % ranks_, ".samples"), std::exchange(text, ""));
    }
  }

  void WriteUntil(int64_t time_ms) {
    WriteLinesUntil(time_ms);
    WriteSamplesUntil(time_ms);
  }

 private:
  const TempDir& dir_;
  const int ranks_;
  const int64_t start_ms_;
  int64_t lines_ = 0;
  int64_t flushes_ = 0;
  std::optional<SampledRanks> samples_;
};

int WideRanks(const Workbench& bench) {
  return static_cast<int>(std::bit_ceil<uint64_t>(bench.Scaled(8192)));
}

Arguments Asking(const TestDaemon& daemon, const Arguments& command) {
  return Arguments{BuiltProgram("tracectl")} + daemon.With(command);
}

void RequireInAnswer(const TestDaemon& daemon, const Arguments& command, absl::string_view text) {
  const std::string answer = RunProgram(Asking(daemon, command)).out;
  if (absl::StrContains(answer, text)) return;
  Require(absl::InternalError(absl::StrCat("no '", text, "' in: ", answer)));
}

struct Upkeep {
  double percent_of_a_core = 0;
  double peak_mb = 0;  // Resident, with the pages of its mapped files.
};

// The job runs in real time. At the end all is committed, so that no work is left uncounted.
Upkeep FollowWithWhyWait(TestDaemon& daemon, LiveJob& job, int64_t seconds) {
  const pid_t pid = daemon.process().pid();
  job.WriteUntil(NowMs());
  daemon.WaitForFiles();
  ForgetPeakBytes(pid);
  const double cpu_before = CpuSecondsOf(pid);
  ChildProcess watcher(Asking(daemon, {"why", "--wait"}));
  const double length = Seconds([&] {
    for (const int64_t end_ms = NowMs() + seconds * 1000; NowMs() < end_ms;) {
      job.WriteUntil(NowMs());
      absl::SleepFor(absl::Milliseconds(kTickMs));
    }
  });
  if (!watcher.running()) Require(absl::InternalError("a false alarm: " + watcher.out()));
  daemon.WaitForFiles();
  return {100 * (CpuSecondsOf(pid) - cpu_before) / length, PeakBytesOf(pid) / 1e6};
}

void TimeAnswers(const TestDaemon& daemon, absl::string_view job, bool with_limits) {
  for (const char* command : {"why", "summary", "status"}) {
    Figure figure{absl::StrCat("`", command, "` ", job), CommandSeconds(Asking(daemon, {command})),
                  "s"};
    if (with_limits) {
      figure.floor = 1;
      figure.goal = 0.2;
    }
    PrintFigure(figure);
  }
}

// What is written follows the bytes that are read and not their pace, so the job runs faster here.
void MeasureWritesOfOneLog(TestDaemon& daemon, LiveJob& job, int ranks) {
  constexpr int64_t kSteps = 70;
  constexpr int64_t kSpeed = 40;
  const uint64_t before = WrittenBytesOf(daemon.process().pid());
  double bytes = 0;
  for (int64_t start_ms = NowMs(), past_ms = 0; past_ms < kSteps * kWideStepMs;
       past_ms += kSpeed * kTickMs) {
    bytes += job.WriteLinesUntil(start_ms + past_ms);
    absl::SleepFor(absl::Milliseconds(kTickMs));
  }
  daemon.WaitForFiles();
  PrintFigure({absl::StrCat("written for each byte of one log of ", ranks, " ranks"),
               (WrittenBytesOf(daemon.process().pid()) - before) / bytes, "bytes", 3, 1});
}

// Such slow logs are committed every ten minutes, for which a `wait` after 60 lines stands.
void MeasureWritesOfManyLogs(int logs) {
  constexpr int64_t kLinesPerCommit = 60;
  constexpr int64_t kCommits = 10;
  const TempDir dir;
  const int64_t start_ms = NowMs();
  const auto write_step = [&](int64_t step) {
    size_t bytes = 0;
    for (int rank = 0; rank < logs; ++rank) {
      const std::string line = StepLine(rank, step, start_ms + step * kWideStepMs);
      dir.Append(absl::StrCat("rank", rank, ".log"), line);
      bytes += line.size();
    }
    return bytes;
  };
  write_step(0);
  TestDaemon daemon({"--watch", dir.path()});
  daemon.WaitForFiles();
  const uint64_t before = WrittenBytesOf(daemon.process().pid());
  double bytes = 0;
  for (int64_t step = 1; step <= kCommits * kLinesPerCommit; ++step) {
    bytes += write_step(step);
    if (step % kLinesPerCommit == 0) daemon.WaitForFiles();
  }
  PrintFigure({absl::StrCat("written for each byte of ", logs, " logs"),
               (WrittenBytesOf(daemon.process().pid()) - before) / bytes, "bytes", 3, 1});
}

}  // namespace

void BenchWideLog(Workbench& bench) {
  const int ranks = WideRanks(bench);
  const TempDir dir;
  LiveJob job(dir, ranks, NowMs() - 120 * kWideStepMs, /*sampled=*/false);
  job.WriteUntil(NowMs());
  TestDaemon daemon({"--watch", dir.path()});
  daemon.WaitForFiles();
  const Upkeep upkeep = FollowWithWhyWait(daemon, job, 60);
  const std::string what = absl::StrCat("following ", ranks, " ranks' log with `why --wait`: ");
  PrintFigure({what + "CPU", upkeep.percent_of_a_core, "% of a core", 10, 3});
  PrintFigure({what + "memory", upkeep.peak_mb, "MB", 500, 200});
  RequireInAnswer(daemon, {"summary", "--format", "jsonl"}, absl::StrCat("\"ranks\":", ranks));
  TimeAnswers(daemon, absl::StrCat("on one live log of ", ranks, " ranks"), /*with_limits=*/true);
  MeasureWritesOfOneLog(daemon, job, ranks);
  MeasureWritesOfManyLogs(std::max(1, ranks / 8));
}

void BenchWideSamples(Workbench& bench) {
  const int ranks = WideRanks(bench);
  const TempDir dir;
  LiveJob job(dir, ranks, NowMs() - 6 * kWideStepMs, /*sampled=*/true);
  job.WriteUntil(NowMs());
  TestDaemon daemon({"--watch", dir.path()});
  daemon.WaitForFiles();
  const Upkeep upkeep = FollowWithWhyWait(daemon, job, 60);
  const std::string what = absl::StrCat("the same with ", ranks, " ranks' samples: ");
  PrintFigure({what + "CPU", upkeep.percent_of_a_core, "% of a core", 100, 25});
  PrintFigure({what + "memory", upkeep.peak_mb, "MB", 2000, 1000});
  TimeAnswers(daemon, "on that log and two minutes of samples", /*with_limits=*/true);
}

void BenchLongJob(Workbench& bench) {
  constexpr int kRanks = 2;
  constexpr int64_t kStepMs = 200;
  constexpr int kCallsAtOnce = 12;
  const int64_t steps = bench.Scaled(1e6);
  const int64_t start_ms = NowMs() - steps * kStepMs;
  const TempDir dir;
  std::string log;
  for (int64_t step = 1; step <= steps; ++step) log += StepLine(0, step, start_ms + step * kStepMs);
  dir.Write("rank0.log", log);
  SampledRanks samples(kRanks, 1, start_ms);
  samples.Train(steps * kStepMs / 1e3, {.step_ms = kStepMs * 3 / 4, .gpu_ms = kStepMs});
  for (int rank = 0; rank < kRanks; ++rank) {
    dir.Write(absl::StrCat("samples/", rank, ".samples"), samples.ranks()[rank].text);
  }
  TestDaemon daemon({"--watch", dir.path()});
  daemon.WaitForFiles();
  RequireInAnswer(daemon, {"summary", "--format", "jsonl"}, absl::StrCat("\"last_step\":", steps));
  const std::string job = absl::StrCat("on ", steps, " steps, with samples");
  TimeAnswers(daemon, job, /*with_limits=*/false);

  const pid_t pid = daemon.process().pid();
  ForgetPeakBytes(pid);
  const double seconds = CommandSeconds(Asking(daemon, {"stats", "--by", "step", "--limit", "10"}));
  PrintFigure({.what = "`stats --by step --limit 10` on them",
               .value = seconds,
               .unit = "s",
               .baseline = "the daemon's peak: " + Amount(PeakBytesOf(pid) / 1e6, "MB")});
  ForgetPeakBytes(pid);
  std::deque<ChildProcess> calls;
  for (int i = 0; i < kCallsAtOnce; ++i) calls.emplace_back(Asking(daemon, {"stragglers"}));
  for (ChildProcess& call : calls) {
    if (call.Wait().exit_code != 0) Require(absl::InternalError(call.err()));
  }
  PrintFigure({.what = "the daemon's peak in twelve `stragglers` at once",
               .value = PeakBytesOf(pid) / 1e6,
               .unit = "MB"});
}

}  // namespace tracectl
