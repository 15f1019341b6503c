#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"
#include "tests/support/wire_bytes.h"

namespace tracectl {
namespace wire_bytes {
namespace {

constexpr int kKernelNames = 200;
// Numbers from here on all take the same room, so the size of a line is known before its events.
constexpr int64_t kFirstPs = int64_t{1} << 42;
constexpr int64_t kFirstCorrelation = int64_t{1} << 28;

std::string KernelName(int i) {
  return absl::StrCat("void cutlass::gemm_kernel<float, ", i, ">()");
}

// One plane as JAX writes it, in which each event has `stats` and a correlation id.
void WritePlane(absl::string_view name, int64_t events, const std::string& stats,
                std::ofstream& file) {
  constexpr int kNames = 100;
  const auto event = [&](int64_t i) {
    return XEvent(1 + i % kNames, kFirstPs + i * 9'000'000, 4'000'000 + i % 997 * 1000,
                  XStat(1, Number(3, kFirstCorrelation + i)) + stats);
  };
  std::vector<std::string> names;
  names.reserve(kNames);
  for (int i = 0; i < kNames; ++i) names.push_back(KernelName(i));
  const std::string tables =
      XNames(4, names) + XNames(5, {"correlation_id", "kernel_details", "hlo_module", "program_id",
                                    "regs:32 grid:1024,1,1 block:256,1,1", "jit_train_step"});
  const std::string line = Number(1, 1) + Bytes(2, "Stream #1");
  const uint64_t event_bytes = events * event(0).size();
  const std::string start = Bytes(2, name) + Head(3, line.size() + event_bytes) + line;
  file << Head(1, start.size() + event_bytes + tables.size()) << start;
  for (int64_t i = 0; i < events; ++i) file << event(i);
  file << tables;
}

// Half are launches, and half their kernels.
void WriteXplane(int64_t events, std::ofstream& file) {
  const std::string program = XStat(3, Number(7, 6)) + XStat(4, Number(3, 15));
  WritePlane("/device:GPU:0", events / 2, XStat(2, Number(7, 5)) + program, file);
  WritePlane("/host:CPU", events / 2, program, file);
}

// An operator, its launch, that one's kernel and a counter's sample, again and again.
void WritePerfetto(int64_t events, std::ofstream& file) {
  std::string names = InternedName(1, 1, "cpu_op") + InternedName(1, 2, "cuda_runtime") +
                      InternedName(1, 3, "kernel") + InternedName(3, 1, "correlation");
  for (int i = 1; i <= kKernelNames; ++i) names += InternedName(2, i, KernelName(i));
  file << Packet(Bytes(60, Number(1, 1) + Bytes(4, Number(1, 10) + Number(2, 10))))
       << Packet(Bytes(60, Number(1, 2) + Bytes(2, "stream 7")))
       << Packet(Bytes(60, Number(1, 3) + Bytes(2, "power") + Bytes(8, "")))
       << Packet(Number(13, 1) + Bytes(12, names));
  const std::string shape = Bytes(4, Bytes(10, "grid") + Bytes(6, "1024,1,1")) +
                            Bytes(4, Bytes(10, "registers per thread") + Number(4, 32));
  for (int64_t i = 0; i < events / 4; ++i) {
    const uint64_t time = 1'000'000'000'000 + i * 9000;
    const std::string common =
        Number(10, 1 + i % kKernelNames) + Bytes(4, Number(1, 1) + Number(4, i));
    const std::string linked = common + Fixed(47, i + 1);
    file << EventPacket(time, 1, 1, Number(3, 1) + common)
         << EventPacket(time + 1000, 1, 1, Number(3, 2) + linked) << EventPacket(time + 3000, 2, 1)
         << EventPacket(time + 4000, 2, 1)
         << EventPacket(time + 5000, 1, 2, (Number(3, 3) + linked).append(shape))
         << EventPacket(time + 9000 + i % 997, 2, 2) << EventPacket(time, 4, 3, Real(44, i % 400));
  }
}

void PrintLoadFigures(Workbench& bench, absl::string_view format,
                      void (*write)(int64_t events, std::ofstream& file)) {
  const int64_t events = bench.Scaled(5e6) * 4;
  const std::string path = bench.dir().Write("profile.pb", "");
  std::ofstream file(path, std::ios::binary);
  write(events, file);
  file.close();

  BenchDaemon daemon;
  const double seconds = Seconds([&] {
    daemon.Watch("profile", path);
    daemon.WaitForFiles();
  });
  PrintFigure({absl::StrCat("store ", events, " events of ", format), events / seconds / 1e6, "M/s",
               1, 3, "reading the file: " + Amount(ReadSeconds(path), "s")});
  PrintFigure({"the daemon's peak memory for the same", daemon.PeakBytes() / 1e6, "MB", 200, 100});
  if (daemon.Count({}) != static_cast<uint64_t>(events)) {
    Require(absl::InternalError("the daemon does not hold all events"));
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace wire_bytes

void BenchXplane(Workbench& bench) {
  wire_bytes::PrintLoadFigures(bench, "XPlane", wire_bytes::WriteXplane);
}

void BenchPftrace(Workbench& bench) {
  wire_bytes::PrintLoadFigures(bench, "Perfetto's protobuf", wire_bytes::WritePerfetto);
}

}  // namespace tracectl
