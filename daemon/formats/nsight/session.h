#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "daemon/formats/nsight/sqlite_reader.h"
#include "daemon/formats/nsight/string_table.h"
#include "daemon/formats/trace/trace_builder.h"

namespace tracectl {

// The columns globalPid and globalTid pack these two.
inline int64_t PidOf(int64_t global_id) { return global_id >> 24 & 0xFFFFFF; }
inline int64_t TidOf(int64_t global_id) { return global_id & 0xFFFFFF; }

struct GpuStream {
  int64_t pid = 0;
  int64_t gpu = 0;
  int64_t id = 0;

  // As in Kineto's traces, a process's work on one GPU is a process of its own.
  std::string ProcessId() const;

  auto operator<=>(const GpuStream&) const = default;
};

// The process that holds the samples of a GPU, which belong to no program.
std::string MetricsProcessId(int64_t gpu);

// Who has events. Only the rows of those tell.
struct Participants {
  void Merge(Participants& other);

  std::set<GpuStream> streams;
  std::set<int64_t> annotating_pids;
  std::set<int64_t> sampled_gpus;
  // The globalTids that were named through NVTX, by the id of the row that did so.
  std::map<int64_t, std::pair<int64_t, std::string>> thread_names;
};

// What an export says of its recording as a whole: the clock, the host, ranks and names. Of the
// recorded environment it keeps one number, the rank. Its const methods are thread-safe.
class NsightSession {
 public:
  explicit NsightSession(SqliteReader& reader);

  const MovedStrings& moved_strings() const { return moved_strings_; }

  // Null if the export does not name it.
  const std::string* MetricName(int64_t type, int64_t metric) const;

  // Gives the builder its facts, and describes the processes and threads.
  void Describe(const Participants& participants, TraceBuilder& builder);

 private:
  using IdPair = std::pair<int64_t, int64_t>;

  void ReadClock(SqliteReader& reader);
  void ReadSystem(SqliteReader& reader, StringTable& strings);
  void ReadNames(SqliteReader& reader, StringTable& strings);
  void AddThreadNames(const Participants& participants);
  std::map<int64_t, Description> DescribeWorkers(const Participants& participants) const;

  MovedStrings moved_strings_;
  int64_t base_ns_ = 0;
  std::string host_;
  std::optional<int32_t> launcher_rank_;
  std::map<int64_t, int32_t> mpi_ranks_;              // By pid.
  std::map<int64_t, std::string> processes_;          // By pid.
  std::map<IdPair, std::string> threads_;             // By pid and tid.
  std::map<IdPair, std::string> streams_;             // By pid and id.
  absl::flat_hash_map<IdPair, std::string> metrics_;  // By type and id.
};

}  // namespace tracectl
