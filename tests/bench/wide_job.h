#pragma once

#include <cstdint>
#include <string>

namespace tracectl {

// A job in which every rank logs each step, in a form that no preset is written for.
inline constexpr int64_t kWideStepMs = 10'000;

int64_t NowMs();

// With its newline. It is the same for the same arguments.
std::string StepLine(int rank, int64_t step, int64_t time_ms);

// The same with the label of `srun --label`. Each step has its ranks in another order, in which
// this is the one at `place`. `ranks` must be a power of two.
std::string LabelledStepLine(int ranks, int place, int64_t step, int64_t time_ms);

}  // namespace tracectl
