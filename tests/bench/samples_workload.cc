#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"
#include "tests/support/sampled_ranks.h"

namespace tracectl {
namespace {

// Rank 1 is slow for the last minute, and then hangs. Returns the folder.
std::string WriteSamples(const Workbench& bench, const std::string& name, int ranks, int minutes) {
  SampledRanks job(ranks);
  job.Train(60.0 * (minutes - 1), {.step_ms = 500});
  job.Train(45, {.step_ms = 500, .delays_ms = {{1, 500}}});
  job.Stand(15, 1, SampledRanks::kLock, SampledRanks::kBackward);
  for (int rank = 0; rank < ranks; ++rank) {
    bench.dir().Write(absl::StrCat(name, "/", rank, ".samples"), job.ranks()[rank].text);
  }
  return bench.dir().Path(name);
}

double WhySeconds(const std::string& folder) {
  BenchDaemon daemon;
  daemon.Watch("samples", folder);
  daemon.WaitForFiles();
  const std::string rows = RunProgram(daemon.Command({"why", "--format", "jsonl"})).out;
  if (!absl::StrContains(rows, R"("stuck","ranks":[1])") ||
      !absl::StrContains(rows, R"("straggler","ranks":[1])")) {
    Require(absl::InternalError("`why` missed the culprit: " + rows));
  }
  return CommandSeconds(daemon.Command({"why"}), 5);
}

}  // namespace

void BenchSamples(Workbench& bench) {
  constexpr int kJudgedMinutes = 10;
  const int ranks = 2 + bench.Scaled(1022);
  const std::string folder = WriteSamples(bench, "ranks", ranks, kJudgedMinutes);
  PrintFigure({absl::StrCat("`why` on 10 minutes of samples of ", ranks, " ranks, in a daemon"),
               WhySeconds(folder), "s", 1, 0.5});
  PrintFigure({.what = "the same from the files",
               .value = CommandSeconds({BuiltProgram("tracectl"), "why", folder}, 1),
               .unit = "s"});
  const int few = 2 + ranks / 32;
  const double young = WhySeconds(WriteSamples(bench, "young", few, kJudgedMinutes));
  PrintFigure({absl::StrCat("`why` on 5 hours of ", few, " ranks, against 10 minutes"),
               WhySeconds(WriteSamples(bench, "old", few, 300)) / young, "times", 3, 1.5,
               "10 minutes: " + Amount(young, "s")});
}

}  // namespace tracectl
