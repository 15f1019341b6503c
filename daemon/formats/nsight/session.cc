#include "daemon/formats/nsight/session.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "util/text/ranks.h"

namespace tracectl {
namespace {

// An inner launcher's come first, as it inherits those of the outer one.
constexpr absl::string_view kRankVariables[] = {
    "RANK=", "OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "PMIX_RANK=", "SLURM_PROCID="};

std::optional<int32_t> RankInEnvironment(absl::string_view environment) {
  // Old versions put NULs between the variables.
  const absl::string_view separator = environment.find('\0') == absl::string_view::npos
                                          ? absl::string_view(";")
                                          : absl::string_view("\0", 1);
  for (const absl::string_view variable : kRankVariables) {
    for (absl::string_view setting : absl::StrSplit(environment, separator)) {
      if (!absl::ConsumePrefix(&setting, variable)) continue;
      if (const std::optional<int32_t> rank = ParseRank(setting)) return rank;
    }
  }
  return std::nullopt;
}

template <typename Map>
const typename Map::mapped_type* FindOrNull(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace

std::string GpuStream::ProcessId() const { return absl::StrCat(pid, "/", gpu); }

std::string MetricsProcessId(int64_t gpu) { return absl::StrCat("metrics/", gpu); }

void Participants::Merge(Participants& other) {
  streams.merge(other.streams);
  annotating_pids.merge(other.annotating_pids);
  sampled_gpus.merge(other.sampled_gpus);
  thread_names.merge(other.thread_names);
}

NsightSession::NsightSession(SqliteReader& reader) : moved_strings_(FindMovedStrings(reader)) {
  StringTable strings(reader, moved_strings_);
  ReadClock(reader);
  ReadSystem(reader, strings);
  ReadNames(reader, strings);
}

void NsightSession::ReadClock(SqliteReader& reader) {
  static constexpr SqliteColumns kStart = {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs"};
  static constexpr SqliteColumns kSettings[] = {{"META_DATA_EXPORT", "name value"},
                                                {"EXPORT_META_DATA", "name value"}};
  reader.Scan(kStart, [&](SqliteRow row) { base_ns_ = row.Integer(0); });
  for (const SqliteColumns& settings : kSettings) {
    reader.Scan(settings, [&](SqliteRow row) {
      // With --ts-normalize, nsys has already added the start to every time.
      if (row.Text(0) == "EXPORT_PARAM_TIME_NORMALIZE" && row.Text(1) == "true") base_ns_ = 0;
    });
  }
}

void NsightSession::ReadSystem(SqliteReader& reader, StringTable& strings) {
  static constexpr SqliteColumns kSystem = {"TARGET_INFO_SYSTEM_ENV", "name value"};
  static constexpr SqliteColumns kMpiRanks = {"MPI_RANKS", "globalTid rank"};
  reader.Scan(kSystem, [&](SqliteRow row) {
    if (row.Text(0) == "Hostname") host_ = std::string(strings.Clean(row.Text(1)));
    if (row.Text(0) == "DeviceEnvironment") launcher_rank_ = RankInEnvironment(row.Text(1));
  });
  reader.Scan(kMpiRanks, [&](SqliteRow row) {
    if (const auto rank = ParseRank(row.Text(1))) mpi_ranks_[PidOf(row.Integer(0))] = *rank;
  });
}

void NsightSession::ReadNames(SqliteReader& reader, StringTable& strings) {
  static constexpr SqliteColumns kProcesses = {"PROCESSES", "globalPid name"};
  static constexpr SqliteColumns kThreads = {"ThreadNames", "globalTid nameId"};
  static constexpr SqliteColumns kStreams = {"TARGET_INFO_NVTX_CUDA_STREAM",
                                             "processId streamId name"};
  static constexpr SqliteColumns kMetrics = {"TARGET_INFO_GPU_METRICS",
                                             "typeId metricId metricName"};
  reader.Scan(kProcesses, [&](SqliteRow row) {
    processes_[PidOf(row.Integer(0))] = std::string(strings.Clean(row.Text(1)));
  });
  reader.Scan(kThreads, [&](SqliteRow row) {
    threads_[{PidOf(row.Integer(0)), TidOf(row.Integer(0))}] =
        std::string(strings.Find(row.Integer(1)));
  });
  reader.Scan(kStreams, [&](SqliteRow row) {
    streams_[{row.Integer(0), row.Integer(1)}] = std::string(strings.Clean(row.Text(2)));
  });
  reader.Scan(kMetrics, [&](SqliteRow row) {
    metrics_[{row.Integer(0), row.Integer(1)}] = std::string(strings.Clean(row.Text(2)));
  });
}

const std::string* NsightSession::MetricName(int64_t type, int64_t metric) const {
  return FindOrNull(metrics_, {type, metric});
}

// The processes that do the job's work, by pid, with the ranks that the export proves.
std::map<int64_t, Description> NsightSession::DescribeWorkers(
    const Participants& participants) const {
  std::map<int64_t, Description> workers;
  for (const auto& [pid, rank] : mpi_ranks_) workers[pid].rank = rank;
  for (const GpuStream& stream : participants.streams) workers.try_emplace(stream.pid);
  if (workers.empty()) {
    for (const int64_t pid : participants.annotating_pids) workers.try_emplace(pid);
  }
  if (workers.size() > 1) {
    // A launcher starts its workers in order.
    for (int32_t local_rank = 0; auto& [pid, worker] : workers) {
      worker.label = absl::StrCat("local rank ", local_rank);
      worker.local_rank = local_rank++;
    }
  }
  return workers;
}

void NsightSession::AddThreadNames(const Participants& participants) {
  for (const auto& [row_id, thread] : participants.thread_names) {
    const auto& [global_tid, name] = thread;
    threads_[{PidOf(global_tid), TidOf(global_tid)}] = name;
    // Versions without MPI_RANKS name the thread so.
    absl::string_view number = name;
    if (!absl::ConsumePrefix(&number, "MPI Rank ")) continue;
    if (const auto rank = ParseRank(number)) mpi_ranks_.emplace(PidOf(global_tid), *rank);
  }
}

void NsightSession::Describe(const Participants& participants, TraceBuilder& builder) {
  AddThreadNames(participants);
  std::map<int64_t, Description> processes = DescribeWorkers(participants);
  builder.facts() = {.reader = "nsight", .base_ns = base_ns_, .host = host_};
  // The environment is that of the first process. With several workers, that was their launcher.
  if (processes.size() <= 1) {
    builder.facts().rank = mpi_ranks_.empty() ? launcher_rank_ : mpi_ranks_.begin()->second;
  }

  for (const auto& [pid, name] : processes_) processes[pid].name = name;
  for (const auto& [pid, process] : processes) {
    builder.events().DescribeProcess(absl::StrCat(pid), process);
  }
  for (const auto& [ids, name] : threads_) {
    builder.events().DescribeThread(
        absl::StrCat(ids.first), absl::StrCat(ids.second),
        {.name = absl::StrCat("thread ", ids.second, " (", name, ")"), .device = Device::kCpu});
  }
  const auto describe_gpu = [&](const std::string& pid, int64_t gpu, Description process) {
    process.shown_id = absl::StrCat(gpu);
    process.label = absl::StrCat("GPU ", gpu);
    process.device = Device::kGpu;
    builder.events().DescribeProcess(pid, std::move(process));
  };
  for (const GpuStream& stream : participants.streams) {
    describe_gpu(stream.ProcessId(), stream.gpu, processes[stream.pid]);
    std::string name = absl::StrCat("stream ", stream.id);
    if (const std::string* given = FindOrNull(streams_, {stream.pid, stream.id})) {
      absl::StrAppend(&name, " (", *given, ")");
    }
    builder.events().DescribeThread(stream.ProcessId(), absl::StrCat(stream.id),
                                    {.name = std::move(name), .sort_index = stream.id});
  }
  for (const int64_t gpu : participants.sampled_gpus) {
    describe_gpu(MetricsProcessId(gpu), gpu, {.name = "metrics"});
  }
}

}  // namespace tracectl
