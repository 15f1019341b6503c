#pragma once

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

// The benchmarks' inputs. Each is the same on every run.

namespace tracectl {

// Appends piece number `index` of some text.
using Generator = void (*)(int64_t index, std::string* out);

struct InputShape {
  absl::string_view name;
  absl::string_view header;
  Generator piece;
  absl::string_view footer;
};

// PyTorch's profiler with stacks, shapes and memory: frames, operators, launches, kernels, flows.
extern const InputShape kKinetoTrace;
extern const InputShape kOneLineTrace;
extern const InputShape kHugeArgsTrace;
extern const InputShape kBeginEndTrace;
// A Kineto trace in which one name in 100 needs repair and one event in 1,000 is torn.
extern const InputShape kDamagedTrace;
// One event a piece, with no args, in kTinyTraceLanes lanes. One in a million is kRareName.
extern const InputShape kTinyTrace;
inline constexpr int kTinyTraceLanes = 6;
inline constexpr absl::string_view kRareName = "save_checkpoint";

// Shapes that tempt quadratic work, one event a piece.
extern const InputShape kOverlappingTrace;
extern const InputShape kDistinctNamesTrace;
extern const InputShape kDistinctThreadsTrace;
extern const InputShape kReversedTrace;

// Start and end lines for JobRules(), each followed by a line that no rule matches.
extern const InputShape kJobLog;
std::string JobRules();
// The start and the end of one more slice, 10 ms after that of the step before.
std::string JobLogSlice(int64_t step);

// Logs that the presets know.
extern const InputShape kMegatronLog;
extern const InputShape kTorchtitanLog;
extern const InputShape kCudaDriverLog;
extern const InputShape kMostlyNoiseLog;
// Logs that only the general reader knows, and lines with its cues but no progress.
extern const InputShape kPlainLog;
extern const InputShape kProgressBarLog;
extern const InputShape kChatterLog;

// Passes `write` the shape's text, a few megabytes at a time, until it has `bytes` or `pieces`.
struct InputSize {
  int64_t bytes = INT64_MAX;
  int64_t pieces = INT64_MAX;
};
void Generate(const InputShape& shape, InputSize size,
              absl::FunctionRef<void(absl::string_view)> write);

}  // namespace tracectl
