#include "tests/bench/timing.h"

#include <fcntl.h>
#include <simdjson.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <fstream>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "benchmark/benchmark.h"
#include "daemon/ingest/files/file_reader.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

constexpr size_t kBaselinePieceBytes = 64 << 10;

double PassSeconds(const std::string& path, absl::FunctionRef<void(absl::string_view)> use) {
  return MedianSeconds(3, [&] { ForEachPiece(path, kBaselinePieceBytes, use); });
}

}  // namespace

// Unwinding stops the daemons and removes the inputs, which are gigabytes.
void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

double Percentile(std::vector<double> samples, double fraction) {
  std::ranges::sort(samples);
  return samples.at(std::ceil(fraction * samples.size()) - 1);
}

double Seconds(absl::FunctionRef<void()> work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double MedianSeconds(int runs, absl::FunctionRef<void()> work) {
  std::vector<double> samples(runs);
  for (double& sample : samples) sample = Seconds(work);
  return Percentile(samples, 0.5);
}

double CommandSeconds(const Arguments& command, int runs) {
  return MedianSeconds(runs, [&] {
    ChildProcess process(Arguments{"sh", "-c", R"(exec "$@" >/dev/null)", "sh"} + command);
    // ChildProcess::Wait() polls, which is too coarse.
    siginfo_t ignored;
    waitid(P_PID, process.pid(), &ignored, WEXITED | WNOWAIT);
    const Finished finished = process.Wait();
    if (finished.exit_code == 0) return;
    Require(absl::UnknownError(absl::StrCat(absl::StrJoin(command, " "), ": ", finished.err)));
  });
}

uint64_t PeakBytesOf(pid_t pid) {
  const std::string status =
      Require(ReadWholeFile("/proc/" + std::to_string(pid) + "/status", 1 << 20));
  return 1024 * std::stoull(status.substr(status.find("VmHWM:") + 6));
}

void ForgetPeakBytes(pid_t pid) { std::ofstream(absl::StrCat("/proc/", pid, "/clear_refs")) << 5; }

double CpuSecondsOf(pid_t pid) {
  clockid_t clock = 0;
  timespec used = {};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    Require(absl::NotFoundError("the daemon has gone"));
  }
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(used));
}

uint64_t WrittenBytesOf(pid_t pid) {
  const std::string io = Require(ReadWholeFile(absl::StrCat("/proc/", pid, "/io"), 1 << 20));
  return std::stoull(io.substr(io.find("wchar:") + 6));
}

double ReadSeconds(const std::string& path) {
  return PassSeconds(path, [](absl::string_view) {});
}

double LineScanSeconds(const std::string& path) {
  return PassSeconds(path, [](absl::string_view text) {
    for (size_t at = 0; (at = text.find('\n', at)) != absl::string_view::npos; ++at) {
      benchmark::DoNotOptimize(at);
    }
  });
}

double SimdjsonSeconds(const std::string& path) {
  simdjson::ondemand::parser parser;
  // A piece may be cut inside a string. That fails, but only once all of it is indexed.
  return PassSeconds(path, [&](absl::string_view text) {
    benchmark::DoNotOptimize(
        parser.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING).error());
  });
}

void ForEachPiece(const std::string& path, size_t piece_bytes,
                  absl::FunctionRef<void(absl::string_view)> use) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) Require(ErrnoStatus(path));
  FileReader reader = Require(FileReader::Open(file.get()));
  std::string buffer(piece_bytes + simdjson::SIMDJSON_PADDING, ' ');
  while (const size_t size = Require(reader.Read({buffer.data(), piece_bytes}))) {
    use({buffer.data(), size});
  }
}

}  // namespace tracectl
