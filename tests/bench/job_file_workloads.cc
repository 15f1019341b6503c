#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"
#include "tests/support/job_files.h"

namespace tracectl {

void BenchTensorBoard(Workbench& bench) {
  constexpr double kStartSeconds = 1'750'000'000;
  constexpr int kSeries = 20;
  const int64_t scalars = bench.Scaled(1e6);
  std::string file = VersionRecord(kStartSeconds);
  for (int64_t i = 0; i < scalars; ++i) {
    const std::string tag = i % kSeries == 0 ? "train/loss" : absl::StrCat("figure/", i % kSeries);
    file += ScalarRecord(kStartSeconds + i * 0.01, i / kSeries, tag, 1.0F / (i + 1));
  }
  const std::string path = bench.dir().Write("events.out.tfevents.1750000000.host", file);
  const double ours = CommandSeconds({BuiltProgram("tracectl"), "query", "--count", path});
  PrintFigure({.what = "TensorBoard scalars",
               .value = scalars / ours / 1e6,
               .unit = "M/s",
               .baseline = "reading the file: " + Amount(ReadSeconds(path), "s")});
  if (bench.options().tensorboard.empty()) return;
  const double theirs = CommandSeconds(
      {bench.options().tensorboard, "-c",
       "import sys; from tensorboard.backend.event_processing.event_accumulator import "
       "EventAccumulator as A; A(sys.argv[1], size_guidance={'scalars': 0}).Reload()",
       path},
      1);
  PrintFigure({"the same against TensorBoard's Python reader", theirs / ours, "times", 50, 100,
               "TensorBoard: " + Amount(theirs, "s")});
}

void BenchDumps(Workbench& bench) {
  constexpr int kEntries = 2000;
  const int ranks = bench.Scaled(1024);
  std::vector<RecordedCall> calls;
  calls.reserve(kEntries);
  for (int i = 0; i < kEntries; ++i) calls.push_back({absl::StrCat(i % 4), i / 4 + 1});
  const std::string of_culprit = PickledDump({calls.begin(), calls.end() - 1}, "");
  calls.back().retired = false;
  const std::string of_others = PickledDump(calls, "");
  for (int rank = 0; rank < ranks; ++rank) {
    bench.dir().Write(absl::StrCat("dumps/rank_", rank), rank == 1 ? of_culprit : of_others);
  }
  const std::string folder = bench.dir().Path("dumps");
  PrintFigure({absl::StrCat("`why` on ", ranks, " Flight Recorder dumps of 2,000 entries"),
               CommandSeconds({BuiltProgram("tracectl"), "why", folder}), "s", 10, 3});
  BenchDaemon daemon;
  daemon.Watch("dumps", folder);
  daemon.WaitForFiles();
  CommandSeconds(daemon.Command({"why"}), 1);
  PrintFigure({"a daemon's peak memory for the same", daemon.PeakBytes() / 1e6, "MB", 500, 200});
}

}  // namespace tracectl
