#include "tests/bench/workbench.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/bench/timing.h"
#include "tests/support/gzip.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

// Writes an input a piece at a time, each as a gzip member if the name asks for it.
class InputFile {
 public:
  explicit InputFile(const std::string& path)
      : path_(path), file_(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)) {}
  // Writing back in the background would take a core from what is timed.
  ~InputFile() { fsync(file_.get()); }

  void operator()(absl::string_view text) const {
    Require(absl::EndsWith(path_, ".gz") ? WriteAll(file_.get(), Gzip(text), path_)
                                         : WriteAll(file_.get(), text, path_));
  }

 private:
  const std::string path_;
  const UniqueFd file_;
};

std::string Recode(const std::string& from, const std::string& to) {
  ForEachPiece(from, 4 << 20, InputFile(to));
  return to;
}

}  // namespace

void CopyForRank(const std::string& from, const std::string& to, int rank) {
  std::filesystem::copy_file(from, to);
  const std::string spaces(rank + 1, ' ');
  std::ofstream(to, std::ios::app) << (to.ends_with(".gz") ? Gzip(spaces) : spaces);
}

BenchDaemon::BenchDaemon()
    : daemon_({"--rules", config_.Write("rules.yaml", JobRules())}),
      connection_(Require(
          Connection::Open({.server = daemon_.address()}, Connection::Purpose::kAskDaemon))) {}

void BenchDaemon::Watch(const std::string& run, const std::string& path) const {
  v1::WatchRequest request;
  request.set_run(run);
  request.add_paths(path);
  Require(connection_->Call(&TraceStub::Watch, request));
}

void BenchDaemon::WaitForFiles() const {
  Require(
      connection_->Stream(&TraceStub::Wait, {}, [](v1::Progress&) { return absl::OkStatus(); }));
}

uint64_t BenchDaemon::Count(const v1::CountRequest& request) const {
  return Require(connection_->Call(&TraceStub::Count, request)).count();
}

uint64_t BenchDaemon::PeakBytes() { return PeakBytesOf(daemon_.process().pid()); }

Arguments BenchDaemon::Command(const Arguments& arguments) const {
  return Arguments{BuiltProgram("tracectl")} + daemon_.With(arguments);
}

std::string Workbench::Write(absl::string_view name, const InputShape& shape,
                             InputSize size) const {
  std::string path = dir_.Write(name, "");
  Generate(shape, size, InputFile(path));
  return path;
}

const std::string& Workbench::trace() {
  if (!trace_.empty()) return trace_;
  if (!options_.trace.empty()) return trace_ = Recode(options_.trace, dir_.Write("trace.json", ""));
  return trace_ = Write("trace.json", kKinetoTrace, {.bytes = Scaled(1e9)});
}

const std::string& Workbench::gzipped_trace() {
  if (gzipped_trace_.empty()) gzipped_trace_ = Recode(trace(), dir_.Write("packed.json.gz", ""));
  return gzipped_trace_;
}

BenchDaemon& Workbench::trace_daemon() {
  if (trace_daemon_) return *trace_daemon_;
  trace_daemon_.emplace().Watch("trace", trace());
  trace_daemon_->WaitForFiles();
  return *trace_daemon_;
}

BenchDaemon& Workbench::large_daemon() {
  if (large_daemon_) return *large_daemon_;
  // Ranks that did the same cost a tenth as much to generate.
  const std::string first = Write("large/rank0.json.gz", kTinyTrace, {.pieces = Scaled(1e7)});
  for (int rank = 1; rank < 60 / kTinyTraceLanes; ++rank) {
    CopyForRank(first, dir_.Path(absl::StrCat("large/rank", rank, ".json.gz")), rank);
  }
  large_daemon_.emplace().Watch("large", dir_.Path("large"));
  large_daemon_->WaitForFiles();
  return *large_daemon_;
}

}  // namespace tracectl
