#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "clients/gui/state/view_options.h"
#include "tests/support/temp_dir.h"

namespace tracectl::gui {

// When the fixtures' events start: 2024-04-01 09:44:06 UTC.
inline constexpr int64_t kFixtureStartNs = 1'711'964'646'000'000'000;

// Ten steps of 1 ms on a thread. In each, "前向" lasts from 100 to 500 us and holds a "launch",
// with an arrow to a `kernel` on a GPU from 600 to 900 us. One end has no begin, and so is not
// drawn.
std::string FixtureTrace(absl::string_view kernel = "gemm", int64_t start_ns = kFixtureStartNs);

// Three steps of 1 ms, with Python stacks. In each, train.py calls the module Linear_0 through two
// frames of PyTorch, and in it "aten::mm" launches a "gemm" of 100, 300 and 200 us in turn, and
// then a "relu" of 50 us. The "Input Dims" of the second "aten::mm" differ from the others'.
std::string FixtureModelTrace();

// A rules file, and the lines for it of one "work" slice in each second of [from, to).
std::string FixtureRules();
std::string FixtureLog(int from_second, int to_second);

// Writes the logs of ranks that take a step a second. The last but one is slow to load from step 20
// on, and if the job `hangs`, never ends loading in step 40.
ViewOptions SlowThenHungJob(const TempDir& dir, int ranks = 4, bool hangs = true);

}  // namespace tracectl::gui
