#include <algorithm>
#include <exception>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"
#include "util/flags/command_line.h"
#include "util/parallel.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

struct Workload {
  const char* name;
  void (*run)(Workbench&);
  const char* summary;
  bool by_default = true;
};

constexpr Workload kWorkloads[] = {
    {"load", BenchLoad, "1 GB of trace, plain and gzipped, and how much of that is serial"},
    {"perfetto", BenchPerfetto, "the same against Perfetto, if --perfetto is given"},
    {"footprint", BenchFootprint, "peak memory and stored bytes for that trace"},
    {"zoom", BenchZoom, "viewports of that trace"},
    {"kernels", BenchKernels, "each analysis of that trace, from the command line"},
    {"output", BenchOutput, "that trace as JSON lines and as an export"},
    {"shapes", BenchShapes, "other producers' layouts, damage, and many ranks"},
    {"growth", BenchGrowth, "shapes that tempt quadratic work"},
    {"tenfold", BenchTenfold, "10 GB of trace against 1 GB; only when named", false},
    {"nsight", BenchNsight, "20 M events of Nsight Systems, and against --nsys if it is given"},
    {"convert", BenchConvert, "100 MB of log into a trace"},
    {"presets", BenchPresets, "100 MB of each of seven kinds of log"},
    {"board", BenchTensorBoard, "a TensorBoard file of a million scalars"},
    {"dumps", BenchDumps, "`why` on 1,024 Flight Recorder dumps"},
    {"samples", BenchSamples, "`why` on the samples of 1,024 ranks, and of an old job"},
    {"xplane", BenchXplane, "20 M events of XPlane: rate and memory"},
    {"pftrace", BenchPftrace, "the same in Perfetto's protobuf"},
    {"small", BenchSmallFile, "one query on a small file"},
    {"live", BenchLiveLog, "from a log line to a subscriber, during a load"},
    {"search", BenchSearch, "search at 100 M events"},
    {"stats", BenchStats, "stats over 100 M events"},
    {"sql", BenchSql, "SQL over 100 M events, and over the 1 GB trace"},
    {"report", BenchReport, "a report on the 1 GB trace"},
    {"viewport", BenchViewport, "viewports at 100 M events, during a load"},
    {"gui", BenchGui, "panning and zooming over 100 M events, near and 50 ms away"},
    {"web", BenchWeb, "the same in Chromium, 50 ms away each way at 20 Mbit/s"},
    {"cluster", BenchCluster, "viewports and stats from 32 daemons, against one"},
    {"nodes", BenchManyNodes, "a job of 8,192 ranks on 256 daemons"},
    {"wide", BenchWideLog, "a live log of 8,192 ranks: answers, upkeep and bytes written"},
    {"sampled", BenchWideSamples, "the same with every rank's samples"},
    {"long", BenchLongJob, "a job of a million steps, with samples"},
    {"restart", BenchRestart, "a restart with 100 M events stored"},
};

std::unique_ptr<CLI::App> NewBenchProgram(BenchOptions* options, std::vector<std::string>* chosen) {
  auto program =
      NewProgram("./dev bench", "Measures the built programs. Inputs take 5 GB in $TMPDIR");
  std::string footer = "Set $TRACECTL_BIN to measure the programs of another folder.\n\nWorkloads:";
  for (const Workload& workload : kWorkloads) {
    absl::StrAppendFormat(&footer, "\n  %-10s %s", workload.name, workload.summary);
  }
  CLI::App& app = *program->footer(footer);
  AddList(app, "WORKLOAD", *chosen, "Run only these");
  app.add_option("--scale", "Multiply the inputs' sizes, such as by 0.05 for a quick look")
      ->type_name("FACTOR")
      ->check(Into([options](const std::string& value) {
        const bool valid = absl::SimpleAtod(value, &options->scale) && options->scale > 0;
        return valid ? absl::OkStatus() : UsageError("give a number above 0");
      }));
  app.add_option("--trace", options->trace, "Use this trace instead of the generated 1 GB")
      ->type_name("FILE");
  app.add_option("--baseline", options->baseline,
                 "Time the load of release 0.1.0 in this folder too")
      ->type_name("DIR");
  app.add_option("--perfetto", options->perfetto, "Time this trace_processor_shell beside the load")
      ->type_name("FILE");
  app.add_option("--nsys", options->nsys, "Time this nsys beside stats")->type_name("FILE");
  app.add_option("--perf-py", options->perf_py, "Time this perf.py beside convert")
      ->type_name("FILE");
  app.add_option("--tensorboard", options->tensorboard, "Time the TensorBoard of this Python too")
      ->type_name("FILE");
  return program;
}

void PrintMachine() {
  const std::string cpus = Require(ReadWholeFile("/proc/cpuinfo", 16 << 20));
  const size_t model = cpus.find(": ", std::min(cpus.find("model name"), cpus.size())) + 2;
  std::cout << WorkerCount() << " cores of " << cpus.substr(model, cpus.find('\n', model) - model)
            << "\n\n";
#ifndef NDEBUG
  std::cout << "This is a debug build, so the figures mean little.\n\n";
#endif
}

void RunBench(const std::vector<std::string>& arguments) {
  BenchOptions options;
  std::vector<std::string> chosen;
  const std::string reply =
      Require(ParseCommandLine(*NewBenchProgram(&options, &chosen), arguments));
  std::cout << reply;
  if (!reply.empty()) return;
  for (const std::string& name : chosen) {
    if (std::ranges::count(kWorkloads, name, &Workload::name) > 0) continue;
    Require(UsageError(absl::StrCat("no workload is called '", name, "'; --help lists them")));
  }

  PrintMachine();
  PrintTableHeader();
  Workbench bench(std::move(options));
  for (const Workload& workload : kWorkloads) {
    if (chosen.empty() ? workload.by_default : std::ranges::count(chosen, workload.name) > 0) {
      workload.run(bench);
    }
  }
}

}  // namespace
}  // namespace tracectl

int main(int argc, char** argv) {
  try {
    tracectl::RunBench({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << "\n";
    return 1;
  }
}
