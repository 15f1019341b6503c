#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"
#include "tests/support/sqlite_database.h"

namespace tracectl {
namespace {

constexpr int kEventsPerOperator = 5;

// Two workers of PyTorch under emit_nvtx(). Each operator has two ranges with names of their own,
// two calls and a kernel. The columns, and so the sizes of the rows, are those of schema 3.
constexpr absl::string_view kNsightJob = R"(
  CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
  INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'cuKernelGetName');
  INSERT INTO StringIds SELECT 10 + i, 'void at::native::elementwise_kernel<128, ' || i ||
    ', at::native::gpu_kernel_impl<at::native::BinaryFunctor<float, float, float>>>(int, T3)'
    FROM operators LIMIT 100;
  CREATE TABLE META_DATA_EXPORT AS SELECT 'EXPORT_SCHEMA_VERSION' name, '3.24.8' value;

  CREATE TABLE NVTX_EVENTS AS SELECT t + depth * 500 start, t + 19000 - depth * 500 end,
    59 eventType, NULL rangeId, NULL category, NULL color,
    'aten::op' || (i / 2 % 40 + depth) || ', op_id = ' || (2 * i + depth) text, pid + 1 globalTid,
    NULL endGlobalTid, NULL textId, 0 domainId, NULL uint64Value, NULL int64Value, NULL doubleValue,
    NULL uint32Value, NULL int32Value, NULL floatValue, NULL jsonTextId, NULL jsonText
    FROM operators CROSS JOIN two;
  CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS SELECT t + 1000 + depth * 9000 start,
    t + 5000 + depth * 9000 + i * 7919 % 3001 end, depth eventClass, pid + 1 globalTid,
    2 * (i / 2) + depth + 1 correlationId, 1 + depth nameId, 0 returnValue, NULL callchainId
    FROM operators CROSS JOIN two;
  CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT t + 12000 start,
    t + 14000 + i * 7919 % 30011 end, i % 2 deviceId, 1 contextId, NULL greenContextId, 7 streamId,
    2 * (i / 2) + 1 correlationId, pid globalPid, 10 + i % 97 demangledName, 10 + i % 97 shortName,
    10 + i % 97 mangledName, 1 launchType, 1 cacheConfig, 16 + i % 97 registersPerThread,
    1 + i % 97 * 64 gridX, 1 gridY, 1 gridZ, 128 blockX, 1 blockY, 1 blockZ, 0 staticSharedMemory,
    i % 97 * 256 dynamicSharedMemory, 0 localMemoryPerThread, 285474816 localMemoryTotal, i gridId,
    32768 sharedMemoryExecuted, NULL graphNodeId, 0 sharedMemoryLimitConfig FROM operators;)";

std::string WriteNsightExport(const Workbench& bench, int64_t events) {
  const std::string path = bench.dir().Path("report.sqlite");
  std::filesystem::remove(path);
  Require(RunSql(path, absl::StrCat(R"(
    CREATE TEMP TABLE two AS SELECT 0 depth UNION ALL SELECT 1;
    CREATE TEMP VIEW operators AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n
      LIMIT )",
                                    events / kEventsPerOperator, R"()
      SELECT i, 20000 * i + i * 613 % 997 t, 0x1000064000000 + (i % 2 << 24) pid FROM n;)",
                                    kNsightJob)));
  return path;
}

}  // namespace

void BenchNsight(Workbench& bench) {
  const int64_t events = bench.Scaled(20e6);
  const std::string path = WriteNsightExport(bench, events);
  BenchDaemon daemon;
  const double seconds = Seconds([&] {
    daemon.Watch("nsight", path);
    daemon.WaitForFiles();
  });
  const double loaded = daemon.Count({});
  PrintFigure(
      {absl::StrCat("store ", Amount(loaded / 1e6, "M"), " events of Nsight Systems"),
       loaded / 1e6 / seconds, "M events/s", 1, 3,
       absl::StrCat(Amount(seconds, "s"), "; reading alone: ", Amount(ReadSeconds(path), "s"))});
  PrintFigure({"peak memory for that", daemon.PeakBytes() / 1e6, "MB", 200, 100,
               "the export: " + Amount(std::filesystem::file_size(path) / 1e6, "MB")});

  const std::string& nsys = bench.options().nsys;
  if (nsys.empty()) return;
  WriteNsightExport(bench, events / 10);
  const double ours = CommandSeconds({BuiltProgram("tracectl"), "stats", path});
  const double theirs = CommandSeconds({nsys, "stats", path}, 1);
  PrintFigure({"`stats` of a tenth as many against `nsys stats`", theirs / ours, "times", 5, 10,
               "`nsys stats`: " + Amount(theirs, "s")});
}

}  // namespace tracectl
