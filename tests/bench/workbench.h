#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "clients/common/connection.h"
#include "tests/bench/generators.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_daemon.h"

namespace tracectl {

struct BenchOptions {
  double scale = 1;         // Of every input's size.
  std::string trace;        // Stands in for the generated Kineto trace.
  std::string baseline;     // The programs of release 0.1.0. Empty: leave that comparison out.
  std::string perfetto;     // trace_processor_shell. Likewise.
  std::string nsys;         // Likewise.
  std::string perf_py;      // Likewise.
  std::string tensorboard;  // A Python that has TensorBoard. Likewise.
};

// Copies a trace, with white space of its own at the end, since equal traces count once.
void CopyForRank(const std::string& from, const std::string& to, int rank);

// A real daemon, which reads logs by JobRules(), and a gRPC connection to it.
class BenchDaemon {
 public:
  BenchDaemon();

  // Starts loading `path` as the run `run`, and WaitForFiles() ends once it is loaded.
  void Watch(const std::string& run, const std::string& path) const;
  void WaitForFiles() const;

  uint64_t Count(const v1::CountRequest& request) const;
  uint64_t PeakBytes();
  // The tracectl command with these arguments, asking this daemon.
  Arguments Command(const Arguments& arguments) const;

  const Connection& connection() const { return *connection_; }
  TestDaemon& daemon() { return daemon_; }

 private:
  TempDir config_;
  TestDaemon daemon_;
  std::unique_ptr<Connection> connection_;
};

// The inputs and daemons that several workloads share. Each is made when it is first needed.
class Workbench {
 public:
  explicit Workbench(BenchOptions options) : options_(std::move(options)) {}

  const BenchOptions& options() const { return options_; }
  int64_t Scaled(double amount) const { return std::ceil(amount * options_.scale); }
  const TempDir& dir() const { return dir_; }

  // Makes or replaces a file, gzipped if its name ends in ".gz", and returns its path.
  std::string Write(absl::string_view name, const InputShape& shape, InputSize size) const;

  // 1 GB of Kineto trace, or the user's.
  const std::string& trace();
  const std::string& gzipped_trace();

  // Holds trace() as the run "trace".
  BenchDaemon& trace_daemon();
  // Holds 100 M events in 60 lanes as the run "large".
  BenchDaemon& large_daemon();

 private:
  const BenchOptions options_;
  const TempDir dir_;
  std::string trace_;
  std::string gzipped_trace_;
  std::optional<BenchDaemon> trace_daemon_;
  std::optional<BenchDaemon> large_daemon_;
};

}  // namespace tracectl
