#include <filesystem>
#include <iostream>
#include <string>

#include "absl/status/status.h"
#include "tests/bench/slow_link.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"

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

}  // namespace tracectl
