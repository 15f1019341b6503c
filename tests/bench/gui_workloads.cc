#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/bench/report.h"
#include "tests/bench/slow_link.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"
#include "tests/support/paths.h"

namespace tracectl {
namespace {

void PlayGuiScript(const std::string& server, const std::string& link) {
  const std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const Finished run = RunProgram({beside / "tracectl-gui-bench", server, link});
  if (run.exit_code != 0) Require(absl::InternalError(run.err));
  std::cout << run.out << std::flush;
}

}  // namespace

void BenchGui(Workbench& bench) {
  const TestDaemon& daemon = bench.large_daemon().daemon();
  PlayGuiScript(daemon.address(), "");
  const SlowLink link(daemon.socket(), absl::Milliseconds(50));
  PlayGuiScript(link.address(), ", 50 ms away");
}

void BenchWeb(Workbench& bench) {
  const Finished run = RunProgram({"python3", "-B", absl::StrCat(kSourceDir, "/tests/web/speed.py"),
                                   "--server", bench.large_daemon().daemon().address()});
  if (run.exit_code != 0) Require(absl::InternalError(run.err));
  for (const absl::string_view line : absl::StrSplit(run.out, '\n', absl::SkipEmpty())) {
    const std::vector<std::string> fields = absl::StrSplit(line, '\t');
    Figure figure{"browser, " + fields.at(0), std::stod(fields.at(1)), fields.at(2)};
    if (const double target = std::stod(fields.at(3)); target > 0) figure.floor = target;
    PrintFigure(figure);
  }
}

}  // namespace tracectl
