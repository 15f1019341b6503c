// Loads small exports of Nsight Systems, each made here from SQL.

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "daemon/formats/importers.h"
#include "daemon/formats/nsight/nsight_diagnostics.h"
#include "daemon/formats/syntax/text_diagnostics.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/ingest/trace/loaded_text.h"
#include "tests/support/gzip.h"
#include "tests/support/sqlite_database.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

constexpr size_t kExportPageBytes = 512;

// $7 and $8 stand for the global ids of those processes, to which a thread's id is added.
std::string NsightExport(absl::string_view rows) {
  const std::string sql = absl::StrCat("PRAGMA page_size = ", kExportPageBytes, R"(;
    CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
    CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
    CREATE TABLE NVTX_EVENTS (start, end, eventType, globalTid, text, textId, domainId, doubleValue);
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME
      (start, end, eventClass, globalTid, correlationId, nameId);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL
      (start, end, deviceId, streamId, correlationId, globalPid, demangledName);
    INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'gemm'),
      (3, 'ncclDevKernel_AllReduce'), (4, 'cuMemAlloc_v2');)",
                                       rows);
  const TempDir dir;
  EXPECT_OK(RunSql(dir.Path("export"), absl::StrReplaceAll(sql, {{"$7", "0x1000007000000"},
                                                                 {"$8", "0x1000008000000"}})));
  return dir.Read("export");
}

std::vector<std::string> NsightLines(const LoadedText& loaded) {
  std::vector<std::string> lines;
  lines.reserve(loaded.events.size());
  for (const StoredEvent& event : loaded.events) {
    lines.push_back(absl::StrCat(event.name, " ", event.row.start_ns, "+", event.row.payload, " ",
                                 RoleName(event.role), " ", event.args));
  }
  return lines;
}

constexpr absl::string_view kTwoWorkers = R"(
  CREATE TABLE PROCESSES (globalPid, name);
  INSERT INTO PROCESSES VALUES ($7, 'python'), ($8, 'python');
  INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
    (10, 15, 0, $7 + 1, 5, 1), (10, 15, 67, $7 + 1, 5, 1), (20, 22, 1, $8 + 2, 5, 4);
  INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (30, 40, 0, 7, 5, $7, 2), (31, 33, 1, 7, 5, $8, 3);)";

TEST(NsightTest, JoinsKernelsToTheCallsOfTheirOwnProcess) {
  const std::string plain = NsightExport(kTwoWorkers);
  for (const std::string& bytes : {plain, Gzip(plain)}) {
    for (const size_t chunk_bytes : {100, 1 << 20}) {
      ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(bytes, {.chunk_bytes = chunk_bytes}));
      EXPECT_THAT(NsightLines(loaded),
                  ElementsAre(R"(cudaLaunchKernel 10+5  {"correlation":5})",
                              R"(cuMemAlloc_v2 20+2  {"correlation":5})",
                              R"(gemm 30+10 compute {"correlation":5})",
                              R"(ncclDevKernel_AllReduce 31+2 communication {"correlation":5})"));
      EXPECT_THAT(loaded.arrows,
                  ElementsAre("cuMemAlloc_v2>ncclDevKernel_AllReduce", "cudaLaunchKernel>gemm"));
      const StoredEvent& kernel = loaded.events.back();
      EXPECT_EQ(loaded.ProcessOf(kernel).name, "python (GPU 1)");
      EXPECT_EQ(loaded.ProcessOf(kernel).pid, "1");
      EXPECT_EQ(loaded.TrackOf(kernel).name, "stream 7");
      EXPECT_EQ(loaded.TrackOf(kernel).device, Device::kGpu);
      EXPECT_EQ(loaded.trace.state, SourceState::kComplete);
      EXPECT_EQ(loaded.trace.clock, Clock::kRelative);
    }
  }
}

TEST(NsightTest, ReadsCopiesGraphsAndMetrics) {
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(NsightExport(R"(
    INSERT INTO StringIds VALUES (5, 'cudaGraphLaunch_v10000');
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1, 2, 0, $7 + 1, 9, 5);
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY AS SELECT 3 start, 5 end, $7 globalPid, 64 bytes,
      1 copyKind, 1 srcKind, 2 dstKind;
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET AS SELECT 6 start, 7 end, $7 globalPid, 99 memKind;
    CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT 10 start, 30 end, $7 globalPid,
      9 correlationId, 4 graphId;
    CREATE TABLE TARGET_INFO_GPU_METRICS AS SELECT 0x1000100000003 typeId, 2 metricId,
      'SMs Active' metricName;
    CREATE TABLE GPU_METRICS AS SELECT 8 timestamp, 0x1000100000003 typeId, 2 metricId, 75 value;
    CREATE TABLE SCHED_EVENTS AS SELECT 1 start;)")));
  EXPECT_THAT(
      NsightLines(loaded),
      ElementsAre(R"(cudaGraphLaunch 1+1  {"correlation":9})",
                  R"(Memcpy HtoD (Pinned -> Device) 3+2 copy {"bytes":64})",
                  "Memset (Unknown) 6+1 copy {}", R"(CUDA graph 4 10+20 compute {"correlation":9})",
                  absl::StrCat("SMs Active 8+", CounterPayload(75), "  {}")));
  EXPECT_THAT(loaded.arrows, ElementsAre("cudaGraphLaunch>CUDA graph 4"));
  EXPECT_EQ(loaded.ProcessOf(loaded.events.back()).name, "metrics (GPU 3)");
  ASSERT_EQ(loaded.trace.diagnostics.all().size(), 1);
  EXPECT_THAT(loaded.trace.diagnostics.all()[0].meaning, testing::EndsWith(": SCHED_EVENTS"));
}

TEST(NsightTest, ReadsEachKindOfNvtxEvent) {
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(NsightExport(R"(
    INSERT INTO NVTX_EVENTS VALUES
      (1, 9, 59, $7 + 1, 'aten::add, seq = 3, op_id = 8', NULL, 0, NULL),
      (2, 3, 59, $7 + 1, 'a, b = 1', NULL, 0, 0.5),
      (4, 5, 59, $7 + 1, NULL, 2, 1, NULL),
      (5, 20, 60, $7 + 1, '数据', NULL, 0, NULL),
      (6, NULL, 34, $7 + 1, CAST(x'61ff' AS TEXT), NULL, 0, NULL),
      (10, NULL, 59, $7 + 1, NULL, 77, 0, NULL),
      (0, NULL, 75, $7 + 2, 'cuBLAS', NULL, 1, NULL),
      (0, NULL, 39, $7 + 1, 'trainer', NULL, 0, NULL);)")));
  EXPECT_THAT(
      NsightLines(loaded),
      ElementsAre(R"(aten::add 1+8  {"details":"seq = 3, op_id = 8"})",
                  R"(a, b = 1 2+1 phase {"payload":0.5})", "gemm 4+1  {}", "数据 5+15 input {}",
                  "a\uFFFD 6+0  {}", absl::StrCat("string 77 10+", kOpenDuration, " phase {}")));
  EXPECT_EQ(loaded.TrackOf(loaded.events[0]).name, "thread 1 (trainer)");
  EXPECT_TRUE(loaded.TrackOf(loaded.events[3]).async);
  EXPECT_EQ(loaded.trace.diagnostics.Count(text_diagnostics::kInvalidUtf8), 1);
  EXPECT_EQ(loaded.trace.diagnostics.Count(nsight_diagnostics::kMissingName), 1);
}

TEST(NsightTest, RangesAreStepsOrPhasesUnlessALibraryMadeThem) {
  const std::pair<const char*, Role> cases[] = {
      {"Step_3", Role::kStep},         {"Batch 12", Role::kStep},
      {"iteration", Role::kStep},      {"train_step", Role::kStep},
      {"batch", Role::kInput},         {"Optimizer.step#Adam.step", Role::kPhase},
      {"Backward pass", Role::kWait},  {"FSDP::pre_forward", Role::kPhase},
      {"AddmmBackward0", Role::kNone}, {"flash_attn::forward", Role::kNone},
      {"ncclAllReduce", Role::kNone},  {"XlaCompile:#module=f#", Role::kNone}};
  for (const auto& [name, role] : cases) {
    ASSERT_OK_AND_ASSIGN(
        const LoadedText loaded,
        LoadText(NsightExport(absl::StrCat("INSERT INTO NVTX_EVENTS (start, end, eventType, text)"
                                           "VALUES (1, 2, 59, '",
                                           name, "')"))));
    EXPECT_EQ(loaded.events.at(0).role, role) << name;
  }
}

TEST(NsightTest, AnMpiCallWithSeveralRequestsIsOneSlice) {
  const std::string bytes = NsightExport(R"(
    INSERT INTO StringIds VALUES (5, 'MPI_Waitall');
    CREATE TABLE MPI_START_WAIT_EVENTS (start, end, globalTid, textId);
    INSERT INTO MPI_START_WAIT_EVENTS VALUES (1, 4, $7, 5), (1, 4, $7, 5), (5, 6, $7, 5);)");
  for (const size_t chunk_bytes : {100, 1 << 20}) {
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(bytes, {.chunk_bytes = chunk_bytes}));
    EXPECT_THAT(NsightLines(loaded), ElementsAre("MPI_Waitall 1+3  {}", "MPI_Waitall 5+1  {}"));
  }
}

TEST(NsightTest, TakesTheWallClockOnce) {
  constexpr int64_t kStartNs = 1'700'000'000'000'000'001;
  const std::string start = absl::StrCat("CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT ",
                                         kStartNs, " utcEpochNs;", kTwoWorkers);
  const std::string normalized = absl::StrCat(
      start, "CREATE TABLE META_DATA_EXPORT AS SELECT 'EXPORT_PARAM_TIME_NORMALIZE' name,",
      "'true' value; UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET start = start + ", kStartNs);
  for (const std::string& rows : {start, normalized}) {
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(NsightExport(rows)));
    EXPECT_EQ(loaded.events.at(0).row.start_ns, kStartNs + 10);
    EXPECT_EQ(loaded.trace.clock, Clock::kWall);
  }
}

TEST(NsightTest, GivesOnlyTheRanksThatTheExportProves) {
  const std::string one = "DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE globalPid = $8;";
  const struct {
    std::string environment;
    std::string rows;
    std::vector<std::string> ranks;  // "RANK/LOCAL_RANK" of each kernel.
  } cases[] = {
      {"'LOCAL_RANK=1;SLURM_PROCID=0;RANK=5'", one, {"5/-1"}},
      {"'A=x;RANK=9' || char(0) || 'PMI_RANK=3'", one, {"3/-1"}},
      {"'RANK=none'", one, {"-1/-1"}},
      {"'SLURM_PROCID=2'", "", {"-1/0", "-1/1"}},
      {"'SLURM_PROCID=2'",
       "CREATE TABLE MPI_RANKS AS SELECT $7 + 1 globalTid, 6 rank;"
       "INSERT INTO NVTX_EVENTS VALUES (0, NULL, 39, $8 + 2, 'MPI Rank 4', NULL, 0, NULL)",
       {"6/0", "4/1"}},
  };
  for (const auto& [environment, rows, ranks] : cases) {
    const std::string bytes = NsightExport(absl::StrCat(
        kTwoWorkers, "INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'gpu07'),",
        "('DeviceEnvironment', ", environment, ");", rows));
    ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(bytes));
    std::vector<std::string> found;
    for (const StoredEvent& event : loaded.events) {
      const Process& process = loaded.ProcessOf(event);
      EXPECT_EQ(process.host, "gpu07");
      if (!IsGpuWork(event.role)) continue;
      found.push_back(
          absl::StrCat(process.rank.value_or(-1), "/", process.local_rank.value_or(-1)));
    }
    EXPECT_THAT(found, ElementsAreArray(ranks)) << environment;
  }
}

TEST(NsightTest, ReadsTablesThatAToolHasRewritten) {
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(NsightExport(absl::StrCat(kTwoWorkers, R"(
    CREATE TABLE copied AS SELECT * FROM StringIds ORDER BY id DESC;
    DROP TABLE StringIds;
    ALTER TABLE copied RENAME TO StringIds;
    DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME;
    UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET rowid = iif(rowid = 1, -1 << 63, 0x7FFFFFFFFFFFFFFF);
    CREATE INDEX by_end ON CUPTI_ACTIVITY_KIND_KERNEL (end);
    CREATE VIEW lengths AS SELECT end - start FROM CUPTI_ACTIVITY_KIND_KERNEL;
    CREATE TABLE notes (start PRIMARY KEY, twice AS (2 * start)) WITHOUT ROWID;
    PRAGMA journal_mode = WAL;)"))));
  ASSERT_EQ(loaded.events.size(), 2);
  EXPECT_EQ(loaded.events[0].name, "gemm");
  EXPECT_EQ(loaded.events[1].name, "ncclDevKernel_AllReduce");
  EXPECT_EQ(loaded.trace.state, SourceState::kComplete);
}

TEST(NsightTest, RunsNoSqlFromTheFile) {
  for (const char* table : {
           ("CREATE VIEW OSRT_API AS WITH RECURSIVE n(start) AS"
            " (SELECT 1 UNION ALL SELECT start + 1 FROM n) SELECT start FROM n"),
           "CREATE VIRTUAL TABLE OSRT_API USING fts5(start)",
           "CREATE TABLE OSRT_API (a, start AS (length(zeroblob(a))))",
           "CREATE TABLE OSRT_API (start, _rowid_)",
           "CREATE TABLE OSRT_API (start PRIMARY KEY) WITHOUT ROWID",
       }) {
    const absl::Status status = LoadText(NsightExport(table)).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << table;
    EXPECT_THAT(status.message(), HasSubstr("OSRT_API is not a plain table"));
  }
}

constexpr int kManyKernels = 2000;
std::string ExportOfManyKernels() {
  return NsightExport(absl::StrCat(
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ", kManyKernels,
      ") INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT 2 * i, 2 * i + 1, 0, 7, 0, $7, 2 FROM n"));
}

TEST(NsightTest, ACutExportIsRefused) {
  const std::string whole = ExportOfManyKernels();
  for (const std::string& cut :
       {whole.substr(0, 20), whole.substr(0, 10 * kExportPageBytes),
        whole.substr(0, whole.size() - 1), Gzip(whole).substr(0, Gzip(whole).size() / 2)}) {
    const absl::Status status = LoadText(cut).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    EXPECT_THAT(status.message(), testing::AnyOf(HasSubstr("ends before"), HasSubstr("gzip")));
  }
}

TEST(NsightTest, NoLostPageLeavesItComplete) {
  const std::string whole = ExportOfManyKernels();
  int partial = 0;
  for (size_t page = 1; page < whole.size() / kExportPageBytes; page += 1 + page / 8) {
    std::string bytes = whole;
    bytes.replace(page * kExportPageBytes, kExportPageBytes, kExportPageBytes, '\0');
    const absl::StatusOr<LoadedText> loaded = LoadText(bytes, {.chunk_bytes = 4096});
    if (!loaded.ok()) {
      EXPECT_THAT(loaded.status().message(), testing::AnyOf(HasSubstr("list of tables is damaged"),
                                                            HasSubstr("no table StringIds")));
      continue;
    }
    EXPECT_EQ(loaded->trace.state, SourceState::kPartial) << "page " << page;
    partial += loaded->events.size() > kManyKernels - 100 && loaded->events.size() < kManyKernels;
  }
  EXPECT_GT(partial, 10);
}

TEST(NsightTest, ReportsProgressAndCanBeCancelled) {
  uint64_t progress = 0;
  const TraceLoadOptions options = {.progress = [&](uint64_t bytes) { progress = bytes; },
                                    .cancellation = Cancellation([&] { return progress > 20'000; }),
                                    .chunk_bytes = 4096};
  EXPECT_TRUE(absl::IsCancelled(LoadText(ExportOfManyKernels(), options).status()));
}

TEST(NsightTest, SaysWhatToDoWithRelatedFiles) {
  const std::string report = "NVIDIA Tegra Profiler Report 123.\n";
  const struct {
    std::string head;
    const char* name;
    const char* reason;
  } cases[] = {
      {report, "r.nsys-rep", "`nsys export --type sqlite r.nsys-rep`"},
      {report, "my run.nsys-rep", "`nsys export --type sqlite 'my run.nsys-rep'`"},
      {report, "r.nsys-rep.gz",
       "`gunzip -k r.nsys-rep.gz && nsys export --type sqlite r.nsys-rep`"},
      {std::string(8192, '\0'), "r.sqlite", "wait for `nsys export` to end"},
      {absl::StrReplaceAll(NsightExport(""), {{"StringIds", "OtherData"}}), "mlflow.db",
       "no export of Nsight Systems"},
  };
  for (const auto& [head, name, reason] : cases) {
    const Recognition recognition = RecogniseTrace(head, name);
    EXPECT_EQ(recognition.verdict, Recognition::kRefused) << name;
    EXPECT_THAT(recognition.reason, HasSubstr(reason));
  }
}

}  // namespace
}  // namespace tracectl
