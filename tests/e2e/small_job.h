#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Small inputs whose every event the tests know.

// When the trace and the log below start: 2024-04-01T09:44:06Z.
inline constexpr int64_t kJobStartNs = 1'711'964'646'000'000'000;

// One rank's PyTorch trace. In microseconds from the start:
//
//   CPU thread   0..1000  前向传播, which holds  100..150  cudaLaunchKernel
//                2000     an instant, "mark"
//   GPU stream   300..800 a gemm kernel, with a flow from that launch
//   counter      3000     "loss" is 2.5
std::string SmallTrace(int rank);

// A trace of `slices` slices, one every 10 microseconds.
std::string LongTrace(int slices);

// Rules under which step N of a log is a slice "forward" from 10 N to 10 N + 7 milliseconds.
inline constexpr char kStepRules[] = R"(trace:
  timestamp_unit: datetime
  timestamp_format: '%Y-%m-%d %H:%M:%S,%f'
  events:
    - name: forward
      start_pattern: '^(\S+ \S+) step (\d+) start'
      end_pattern: '^(\S+ \S+) step (\d+) end'
      id_group: 2
)";

// `edge` is "start" or "end".
std::string StepLine(int step, absl::string_view edge);
// Both lines of each step in [first, end).
std::string StepLines(int first, int end);

}  // namespace tracectl
