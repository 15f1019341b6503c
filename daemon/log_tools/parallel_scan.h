#pragma once

#include <cstddef>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log/rules/line_scanner.h"
#include "daemon/log_tools/log_input.h"
#include "util/parallel.h"

namespace tracectl {

// Each is called for one block at a time, in the order of the file. No two blocks that are under
// way have the same `slot`, which is below kPipelineSlots.
struct BlockHandlers {
  absl::FunctionRef<void(std::span<const LineScanner> pieces, size_t slot)> apply;
  // What is left to do once the next block may be applied, such as sending the events.
  absl::FunctionRef<absl::Status(size_t slot)> deliver;
};

// Reads all of `log` in blocks, and scans them on all cores. `keep_all` is LineScanner's.
absl::Status ScanInParallel(NamedLog& log, const CompiledRules& rules, bool keep_all,
                            BlockHandlers handlers);

}  // namespace tracectl
