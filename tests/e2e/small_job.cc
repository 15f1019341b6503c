#include "tests/e2e/small_job.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "absl/time/time.h"

namespace tracectl {

std::string SmallTrace(int rank) {
  return absl::Substitute(R"json({"distributedInfo": {"rank": $0}, "baseTimeNanoseconds": $1,
"traceEvents": [
{"ph": "M", "name": "thread_name", "pid": 10, "tid": 10, "args": {"name": "主线程"}},
{"ph": "M", "name": "thread_name", "pid": 0, "tid": 7, "args": {"name": "stream 7"}},
{"ph": "X", "cat": "cpu_op", "name": "前向传播", "pid": 10, "tid": 10, "ts": 0, "dur": 1000,
 "args": {"Input Dims": [[8, 512]]}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 10, "tid": 10, "ts": 100,
 "dur": 50},
{"ph": "s", "cat": "ac2g", "name": "ac2g", "id": 1, "pid": 10, "tid": 10, "ts": 100},
{"ph": "X", "cat": "kernel", "name": "void blas::gemm<float, 128>(float*, int)", "pid": 0, "tid": 7,
 "ts": 300, "dur": 500, "args": {"stream": 7}},
{"ph": "f", "cat": "ac2g", "name": "ac2g", "id": 1, "pid": 0, "tid": 7, "ts": 300, "bp": "e"},
{"ph": "i", "name": "mark", "pid": 10, "tid": 10, "ts": 2000, "s": "t"},
{"ph": "C", "name": "loss", "pid": 10, "ts": 3000, "args": {"value": 2.5}}
]})json",
                          rank, kJobStartNs);
}

std::string LongTrace(int slices) {
  std::string trace = R"({"traceEvents":[)";
  for (int i = 0; i < slices; ++i) {
    absl::StrAppend(&trace, i == 0 ? "" : ",\n", R"({"ph":"X","name":"op","pid":1,"tid":1,"ts":)",
                    1000 + 10 * i, R"(,"dur":5})");
  }
  return trace + "]}";
}

std::string StepLine(int step, absl::string_view edge) {
  const int ms = 10 * step + (edge == "end" ? 7 : 0);
  const absl::Time time = absl::FromUnixNanos(kJobStartNs) + absl::Milliseconds(ms);
  return absl::StrCat(absl::FormatTime("%Y-%m-%d %H:%M:%S,%E3f", time, absl::UTCTimeZone()),
                      " step ", step, " ", edge, "\n");
}

std::string StepLines(int first, int end) {
  std::string lines;
  for (int step = first; step < end; ++step)
    lines += StepLine(step, "start") + StepLine(step, "end");
  return lines;
}

}  // namespace tracectl
