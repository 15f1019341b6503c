#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"
#include "util/parallel.h"

namespace tracectl {
namespace {

Arguments CountCommand(const std::string& path) {
  return {BuiltProgram("tracectl"), "query", path, "--count"};
}

double Megabytes(const std::string& path) { return std::filesystem::file_size(path) / 1e6; }

std::string Rate(double megabytes, double seconds) { return Amount(megabytes / seconds, "MB/s"); }

void PrintTraceRate(absl::string_view what, const std::string& path) {
  const double megabytes = Megabytes(path);
  PrintFigure({.what = absl::StrCat("load: ", what),
               .value = megabytes / CommandSeconds(CountCommand(path)),
               .unit = "MB/s",
               .baseline = "simdjson alone, one core: " + Rate(megabytes, SimdjsonSeconds(path))});
}

// By Amdahl's law, from the time on one core and on all.
void PrintSerialShare(const std::string& path, double seconds) {
  const double cores = WorkerCount();
  if (cores == 1) return;
  const double one_core =
      CommandSeconds(Arguments{"taskset", "-c", absl::StrCat(sched_getcpu())} + CountCommand(path));
  PrintFigure({.what = "serial share of that load",
               .value = 100 * std::max(0.0, (cores * seconds / one_core - 1) / (cores - 1)),
               .unit = "%",
               .baseline = "on one core: " + Amount(one_core, "s")});
}

// Runs take turns, so that a change in the machine's speed hits both.
void PrintLoadAgainst(const std::string& folder, const std::string& path, absl::string_view how) {
  constexpr int kRuns = 7;
  Arguments theirs = CountCommand(path);
  theirs.front() = folder + "/tracectl";
  std::vector<double> our_seconds(kRuns);
  std::vector<double> their_seconds(kRuns);
  for (int i = 0; i < kRuns; ++i) {
    our_seconds[i] = CommandSeconds(CountCommand(path), 1);
    their_seconds[i] = CommandSeconds(theirs, 1);
  }
  const double baseline = Percentile(their_seconds, 0.5);
  PrintFigure({absl::StrCat("load against 0.1.0, ", how), baseline / Percentile(our_seconds, 0.5),
               "times", 1.1, 1.6, "0.1.0: " + Amount(baseline, "s")});
}

}  // namespace

void BenchLoad(Workbench& bench) {
  const std::string size = Amount(Megabytes(bench.trace()), "MB");
  const double plain = CommandSeconds(CountCommand(bench.trace()));
  PrintFigure(
      {.what = absl::StrCat("load ", size, " of trace"),
       .value = plain,
       .unit = "s",
       .baseline = "simdjson alone, one core: " + Amount(SimdjsonSeconds(bench.trace()), "s")});
  PrintSerialShare(bench.trace(), plain);
  PrintFigure({.what = "load it gzipped",
               .value = CommandSeconds(CountCommand(bench.gzipped_trace())),
               .unit = "s",
               .baseline = "inflating alone: " + Amount(ReadSeconds(bench.gzipped_trace()), "s")});
  if (bench.options().baseline.empty()) return;
  PrintLoadAgainst(bench.options().baseline, bench.trace(), "plain");
  PrintLoadAgainst(bench.options().baseline, bench.gzipped_trace(), "gzipped");
}

void BenchPerfetto(Workbench& bench) {
  const std::string& perfetto = bench.options().perfetto;
  if (perfetto.empty()) return;
  for (const std::string& path : {bench.trace(), bench.gzipped_trace()}) {
    const double ours = CommandSeconds(CountCommand(path));
    const double theirs =
        CommandSeconds({perfetto, "query", path, "select count(*) from slice"}, 1);
    PrintFigure(
        {absl::StrCat("load against Perfetto, ", path == bench.trace() ? "plain" : "gzipped"),
         theirs / ours, "times", 10, 25, "Perfetto: " + Amount(theirs, "s")});
  }
}

void BenchShapes(Workbench& bench) {
  const int64_t bytes = bench.Scaled(256e6);
  for (const InputShape* shape :
       {&kOneLineTrace, &kTinyTrace, &kHugeArgsTrace, &kBeginEndTrace, &kDamagedTrace}) {
    PrintTraceRate(shape->name, bench.Write("shape.json", *shape, {.bytes = bytes}));
  }

  constexpr int kRanks = 64;
  const std::string rank = bench.Write("ranks/rank0.json", kKinetoTrace, {bytes / kRanks});
  for (int i = 1; i < kRanks; ++i) {
    CopyForRank(rank, bench.dir().Path(absl::StrCat("ranks/rank", i, ".json")), i);
  }
  PrintFigure(
      {.what = absl::StrCat("load: ", kRanks, " ranks at once"),
       .value = bytes / 1e6 / CommandSeconds(CountCommand(bench.dir().Path("ranks"))),
       .unit = "MB/s",
       .baseline = "simdjson alone, one core: " + Rate(Megabytes(rank), SimdjsonSeconds(rank))});
}

void BenchGrowth(Workbench& bench) {
  const int64_t events = bench.Scaled(1e6);
  for (const InputShape* shape :
       {&kOverlappingTrace, &kDistinctNamesTrace, &kDistinctThreadsTrace, &kReversedTrace}) {
    const auto seconds = [&](int64_t pieces) {
      return CommandSeconds(CountCommand(bench.Write("shape.json", *shape, {.pieces = pieces})));
    };
    PrintFigure({.what = absl::StrCat("load ", events, " events: ", shape->name),
                 .value = seconds(events),
                 .unit = "s",
                 .baseline = "a tenth as many: " + Amount(seconds(events / 10), "s")});
  }
}

void BenchTenfold(Workbench& bench) {
  struct Cost {
    double seconds;
    double peak_megabytes;
    double read_seconds;
  };
  const auto cost = [&](double bytes) {
    const std::string path = bench.Write("shape.json", kKinetoTrace, {bench.Scaled(bytes)});
    const double read_seconds = ReadSeconds(path);
    BenchDaemon daemon;
    const double seconds = Seconds([&] {
      daemon.Watch("trace", path);
      daemon.WaitForFiles();
    });
    return Cost{seconds, daemon.PeakBytes() / 1e6, read_seconds};
  };
  const Cost one = cost(1e9);
  const Cost ten = cost(1e10);
  PrintFigure({.what = absl::StrCat("store ", Amount(bench.Scaled(1e10) / 1e9, "GB"), " of trace"),
               .value = ten.seconds,
               .unit = "s",
               .baseline = absl::StrCat("a tenth as much: ", Amount(one.seconds, "s"),
                                        "; reading alone: ", Amount(ten.read_seconds, "s"), " and ",
                                        Amount(one.read_seconds, "s"))});
  PrintFigure({.what = "peak memory for that",
               .value = ten.peak_megabytes,
               .unit = "MB",
               .baseline = "a tenth as much: " + Amount(one.peak_megabytes, "MB")});
}

void BenchConvert(Workbench& bench) {
  const std::string log = bench.Write("job.log", kJobLog, {bench.Scaled(100e6)});
  const Arguments flags = {"--log",    log,
                           "--config", bench.dir().Write("rules.yaml", JobRules()),
                           "--output", bench.dir().Path("converted.json")};
  const double ours = CommandSeconds(Arguments{BuiltProgram("tracectl"), "convert"} + flags);
  PrintFigure({.what = "`convert` with five rules",
               .value = Megabytes(log) / ours,
               .unit = "MB/s",
               .baseline = "finding the lines: " + Rate(Megabytes(log), LineScanSeconds(log))});
  if (bench.options().perf_py.empty()) return;
  const double theirs = CommandSeconds(Arguments{"python3", bench.options().perf_py} + flags, 1);
  PrintFigure({"`convert` against `perf.py`", theirs / ours, "times", 60, 100,
               "`perf.py`: " + Amount(theirs, "s")});
}

void BenchPresets(Workbench& bench) {
  for (const InputShape* shape : {&kMegatronLog, &kTorchtitanLog, &kCudaDriverLog, &kMostlyNoiseLog,
                                  &kPlainLog, &kProgressBarLog, &kChatterLog}) {
    const std::string log = bench.Write("preset.log", *shape, {bench.Scaled(100e6)});
    PrintFigure({absl::StrCat("presets, with none named: ", shape->name),
                 Megabytes(log) / CommandSeconds(CountCommand(log)), "MB/s", 200, 400,
                 "finding the lines: " + Rate(Megabytes(log), LineScanSeconds(log))});
  }
}

void BenchSmallFile(Workbench& bench) {
  constexpr int kRuns = 21;
  const std::string path = bench.Write("small.json", kKinetoTrace, {.bytes = 100'000});
  const std::string tracectl = BuiltProgram("tracectl");
  PrintFigure({"`query` on 100 KB, private daemon included",
               1e3 * CommandSeconds({tracectl, "query", path}, kRuns), "ms", 100, 40,
               "`tracectl --version`: " +
                   Amount(1e3 * CommandSeconds({tracectl, "--version"}, kRuns), "ms")});
}

}  // namespace tracectl
