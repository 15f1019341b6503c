#include "daemon/formats/nsight/row_translator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/nsight/nsight_diagnostics.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "daemon/model/event.h"

namespace tracectl {
namespace {

// The columns that Tables() starts with: for all slices, then for a GPU's work and for a thread's.
enum : uint8_t { kStart, kEnd, kGlobalId };
enum : uint8_t { kGpu = kGlobalId + 1, kStream, kWorkCorrelation, kGraphNode, kFirstOfWork };
enum : uint8_t { kNameId = kGlobalId + 1, kFirstOfCall };

// By their numbers in ENUM_CUDA_MEMCPY_OPER and ENUM_CUDA_MEM_KIND, which old exports lack.
constexpr absl::string_view kCopyKinds[] = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH",
                                            "AtoA",    "AtoD", "DtoA", "DtoD", "HtoH",
                                            "PtoP",    "HtoD", "DtoH", "DtoD"};
constexpr absl::string_view kMemoryKinds[] = {"Pageable", "Pinned",        "Device",        "Array",
                                              "Managed",  "Device Static", "Managed Static"};

absl::string_view KindName(std::span<const absl::string_view> names, SqliteRow row, int column) {
  const uint64_t kind = row.Integer(column);
  return row.Has(column) && kind < names.size() ? names[kind] : "Unknown";
}

// "cudaLaunchKernel_v7000" ends in the version of CUDA that brought it. "cuMemAlloc_v2" is a name.
absl::string_view WithoutCudaVersion(absl::string_view name) {
  constexpr size_t kLeastDigits = 4;
  const size_t digits =
      std::find_if_not(name.rbegin(), name.rend(), absl::ascii_isdigit) - name.rbegin();
  const absl::string_view stem = name.substr(0, name.size() - digits);
  return digits >= kLeastDigits && absl::EndsWith(stem, "_v") ? stem.substr(0, stem.size() - 2)
                                                              : name;
}

// PyTorch's emit_nvtx() makes each name distinct: "aten::add, seq = 7, op_id = 81, sizes = [[2]]".
size_t FindOperatorDetails(absl::string_view name) {
  const size_t comma = name.rfind(", ", name.find(" = "));
  if (comma == absl::string_view::npos) return comma;
  for (const absl::string_view key : {", seq = ", ", op_id = ", ", sizes = "}) {
    if (absl::StartsWith(name.substr(comma), key)) return comma;
  }
  return absl::string_view::npos;
}

}  // namespace

std::span<const RowTranslator::Table> RowTranslator::Tables() {
#define WORK "start end globalPid deviceId streamId correlationId graphNodeId "
  constexpr absl::string_view kCall = "start end globalTid nameId";
  constexpr absl::string_view kMpiCall = "start end globalTid textId size remoteRank";
  using Self = RowTranslator;
  static constexpr Table kTables[] = {
      {{"NVTX_EVENTS",
        "start end globalTid textId text eventType domainId jsonText "
        "int64Value|uint64Value|doubleValue|int32Value|uint32Value|floatValue"},
       &Self::AddNvtxEvent,
       "nvtx"},
      {{"CUPTI_ACTIVITY_KIND_RUNTIME",
        "start end globalTid nameId eventClass correlationId returnValue"},
       &Self::AddCudaCall,
       "cuda_runtime"},
      {{"CUBLAS_EVENTS", kCall}, &Self::AddCall, "cublas"},
      {{"CUDNN_EVENTS", kCall}, &Self::AddCall, "cudnn"},
      {{"MPI_COLLECTIVES_EVENTS", kMpiCall}, &Self::AddMpiCall, "mpi"},
      {{"MPI_P2P_EVENTS", kMpiCall}, &Self::AddMpiCall, "mpi"},
      {{"MPI_START_WAIT_EVENTS", kMpiCall}, &Self::AddMpiCall, "mpi"},
      {{"MPI_OTHER_EVENTS", kMpiCall}, &Self::AddMpiCall, "mpi"},
      {{"OSRT_API", kCall}, &Self::AddCall, "os_runtime"},
      {{"PROFILER_OVERHEAD", kCall}, &Self::AddCall, "overhead"},
      {{"CUPTI_ACTIVITY_KIND_KERNEL",
        WORK "demangledName|shortName gridX gridY gridZ blockX blockY blockZ registersPerThread "
             "staticSharedMemory dynamicSharedMemory"},
       &Self::AddKernel,
       "kernel"},
      {{"CUPTI_ACTIVITY_KIND_MEMCPY", WORK "bytes copyKind srcKind dstKind"},
       &Self::AddCopy,
       "gpu_memcpy"},
      {{"CUPTI_ACTIVITY_KIND_MEMSET", WORK "bytes memKind"}, &Self::AddMemset, "gpu_memset"},
      {{"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", WORK "graphId"}, &Self::AddGraph, "cuda_graph"},
      {{"GPU_METRICS", "timestamp typeId metricId value"}, &Self::AddMetric, "gpu_metric"},
  };
#undef WORK
  return kTables;
}

void RowTranslator::Translate(const Table& table, RowIds ids, uint64_t first_offset) {
  mpi_call_.reset();
  if (table.add == &RowTranslator::AddMpiCall && ids.first != INT64_MIN) {
    const auto recall = [&](SqliteRow row) {
      mpi_call_ = {row.Integer(kStart), row.Integer(kGlobalId)};
    };
    reader_.Scan(table.columns, recall, {ids.first - 1, ids.first - 1});
  }
  const auto translate = [&](SqliteRow row) {
    if (row.type(kStart) != SQLITE_INTEGER) return reader_.NoteLoss(trace_diagnostics::kBadTime);
    event_.label.category = table.category;
    event_.time_ns = row.Integer(kStart);
    event_.offset = first_offset++;
    event_.async = false;
    args_.Start();
    (this->*table.add)(row);
  };
  reader_.Scan(table.columns, translate, ids);
}

void RowTranslator::AddKernel(SqliteRow row) {
  enum : uint8_t {
    kName = kFirstOfWork,
    kGrid,
    kBlock = kGrid + 3,
    kRegisters = kBlock + 3,
    kStaticShared,
    kDynamicShared
  };
  AddDimensions("grid", row, kGrid);
  AddDimensions("block", row, kBlock);
  AddArg("registers per thread", row, kRegisters);
  if (row.Has(kStaticShared)) {
    args_.Key("shared memory")
        .Whole(SaturatingAdd(row.Integer(kStaticShared), row.Integer(kDynamicShared)));
  }
  AddGpuWork(row, strings_.Find(row.Integer(kName)));
}

void RowTranslator::AddCopy(SqliteRow row) {
  enum : uint8_t { kBytes = kFirstOfWork, kKind, kFrom, kTo };
  AddArg("bytes", row, kBytes);
  name_.clear();
  absl::StrAppend(&name_, "Memcpy ", KindName(kCopyKinds, row, kKind), " (",
                  KindName(kMemoryKinds, row, kFrom), " -> ", KindName(kMemoryKinds, row, kTo),
                  ")");
  AddGpuWork(row, name_);
}

void RowTranslator::AddMemset(SqliteRow row) {
  enum : uint8_t { kBytes = kFirstOfWork, kKind };
  AddArg("bytes", row, kBytes);
  AddGpuWork(row, absl::StrCat("Memset (", KindName(kMemoryKinds, row, kKind), ")"));
}

void RowTranslator::AddGraph(SqliteRow row) {
  AddGpuWork(row, absl::StrCat("CUDA graph ", row.Integer(kFirstOfWork)));
}

void RowTranslator::AddGpuWork(SqliteRow row, absl::string_view name) {
  const GpuStream stream = {PidOf(row.Integer(kGlobalId)), row.Integer(kGpu), row.Integer(kStream)};
  if (stream_ != stream) {
    stream_ = stream;
    stream_pid_ = stream.ProcessId();
    stream_tid_ = absl::StrCat(stream.id);
    participants_.streams.insert(stream);
  }
  event_.pid = stream_pid_;
  event_.tid = stream_tid_;
  event_.label.name = name;
  AddArg("graph node id", row, kGraphNode);
  AddArg("correlation", row, kWorkCorrelation);
  AddSlice(row);
  AddLaunchPoint(stream.pid, row.Integer(kWorkCorrelation), FlowPart::kEnd);
}

void RowTranslator::AddCudaCall(SqliteRow row) {
  enum : uint8_t { kClass = kFirstOfCall, kCorrelation, kResult };
  constexpr int kDriverClass = 1;
  constexpr int kBacktraceClass = 67;  // Repeats the row of its call.
  const int64_t event_class = row.Integer(kClass);
  if (event_class == kBacktraceClass) return;
  if (event_class == kDriverClass) event_.label.category = "cuda_driver";
  PlaceOnThread(row.Integer(kGlobalId));
  event_.label.name = WithoutCudaVersion(strings_.Find(row.Integer(kNameId)));
  if (row.Integer(kResult) != 0) AddArg("result", row, kResult);
  AddArg("correlation", row, kCorrelation);
  AddSlice(row);
  AddLaunchPoint(PidOf(row.Integer(kGlobalId)), row.Integer(kCorrelation), FlowPart::kStart);
}

void RowTranslator::AddCall(SqliteRow row) {
  PlaceOnThread(row.Integer(kGlobalId));
  event_.label.name = strings_.Find(row.Integer(kNameId));
  AddSlice(row);
}

// A call with several messages or requests, such as MPI_Waitall, has a row for each.
void RowTranslator::AddMpiCall(SqliteRow row) {
  enum : uint8_t { kBytes = kFirstOfCall, kPeer };
  const MpiCall call = {event_.time_ns, row.Integer(kGlobalId)};
  if (std::exchange(mpi_call_, call) == call) return;
  AddArg("bytes", row, kBytes);
  AddArg("peer", row, kPeer);
  AddCall(row);
}

void RowTranslator::AddNvtxEvent(SqliteRow row) {
  enum : uint8_t { kText = kFirstOfCall, kType, kDomain, kJson, kPayload };
  constexpr int kThreadName = 39;
  const int64_t type = row.Integer(kType);
  if (type == kThreadName) {
    participants_.thread_names[row.id()] = {row.Integer(kGlobalId),
                                            std::string(NvtxText(row, kText))};
  }
  // Each has a twin, for events that nsys imported from a text file.
  const bool mark = type == 34 || type == 65;
  const bool nested_range = type == 59 || type == 70;
  const bool free_range = type == 60 || type == 71;
  if (!mark && !nested_range && !free_range) return;

  const int64_t pid = PidOf(row.Integer(kGlobalId));
  participants_.annotating_pids.insert(pid);
  PlaceOnThread(row.Integer(kGlobalId));
  if (row.Integer(kDomain) != 0) event_.label.category = NvtxCategory(pid, row.Integer(kDomain));
  AddArg("payload", row, kPayload);
  AddArg("json", row, kJson);
  const absl::string_view text = NvtxText(row, kText);
  const size_t details = FindOperatorDetails(text);
  if (details != absl::string_view::npos) args_.Key("details").String(text.substr(details + 2));
  event_.label.name = text.substr(0, details);
  if (mark) {
    event_.args = args_.Finish();
    return events_.AddInstant(event_);
  }
  // It may end on another thread, and overlap any other.
  event_.async = free_range;
  if (free_range) event_.tid = event_.label.category;
  AddSlice(row);
}

absl::string_view RowTranslator::NvtxCategory(int64_t pid, int64_t domain) {
  std::string& category = categories_[{pid, domain}];
  if (category.empty()) category = "nvtx:" + domains_.Name(pid, domain, reader_, strings_);
  return category;
}

absl::string_view RowTranslator::NvtxText(SqliteRow row, int text_column) {
  return row.Has(kNameId) ? strings_.Find(row.Integer(kNameId))
                          : strings_.Clean(row.Text(text_column));
}

void RowTranslator::AddMetric(SqliteRow row) {
  enum : uint8_t { kType = kStart + 1, kMetric, kValue };
  if (!row.Has(kValue) || !std::isfinite(row.Real(kValue))) {
    return reader_.diagnostics().Add(trace_diagnostics::kCounterNotNumber, {});
  }
  const std::string* name = session_.MetricName(row.Integer(kType), row.Integer(kMetric));
  if (name == nullptr) {
    reader_.diagnostics().Add(nsight_diagnostics::kMissingName, {});
    name = &(name_ = absl::StrCat("metric ", row.Integer(kMetric)));
  }
  const int64_t gpu = row.Integer(kType) & 0xFF;
  participants_.sampled_gpus.insert(gpu);
  const std::string pid = MetricsProcessId(gpu);
  events_.AddSample({.pid = pid,
                     .label = {*name, event_.label.category},
                     .time_ns = event_.time_ns,
                     .offset = event_.offset},
                    row.Real(kValue));
}

void RowTranslator::AddSlice(SqliteRow row) {
  int64_t dur_ns = 0;
  if (!row.Has(kEnd) || __builtin_sub_overflow(row.Integer(kEnd), event_.time_ns, &dur_ns) ||
      dur_ns < 0) {
    reader_.diagnostics().Add(trace_diagnostics::kNoDuration, {});
    dur_ns = kOpenDuration;
  }
  event_.args = args_.Finish();
  events_.AddSlice(event_, dur_ns);
}

// Each process numbers its own calls, in 32 bits and from 1.
void RowTranslator::AddLaunchPoint(int64_t pid, int64_t correlation, FlowPart part) {
  if (correlation == 0) return;
  event_.label = {"launch", "ac2g"};
  events_.AddFlowPoint(event_, pid << 32 | static_cast<uint32_t>(correlation), part,
                       FlowSlice::kEnclosing);
}

void RowTranslator::PlaceOnThread(int64_t global_tid) {
  if (thread_ != global_tid) {
    thread_ = global_tid;
    thread_pid_ = absl::StrCat(PidOf(global_tid));
    thread_tid_ = absl::StrCat(TidOf(global_tid));
  }
  event_.pid = thread_pid_;
  event_.tid = thread_tid_;
}

void RowTranslator::AddArg(absl::string_view key, SqliteRow row, int column) {
  const int type = row.type(column);
  if (type == SQLITE_NULL) return;
  args_.Key(key);
  if (type == SQLITE_INTEGER) return args_.Whole(row.Integer(column));
  if (type == SQLITE_FLOAT) return args_.Real(row.Real(column));
  args_.String(strings_.Clean(row.Text(column)));
}

void RowTranslator::AddDimensions(absl::string_view key, SqliteRow row, int first_column) {
  if (!row.Has(first_column)) return;
  args_.Key(key).Open('[');
  for (const int axis : {0, 1, 2}) args_.Whole(row.Integer(first_column + axis));
  args_.Close(']');
}

}  // namespace tracectl
