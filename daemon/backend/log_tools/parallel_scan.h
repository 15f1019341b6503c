#pragma once

#include <functional>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "daemon/backend/log_tools/log_input.h"
#include "daemon/formats/log/compiled_rules.h"
#include "daemon/formats/log/line_scanner.h"

namespace tracectl {

// What is left to do for a block once the next may be applied, such as sending its events.
using BlockDelivery = std::function<absl::Status()>;

// Reads all of `log` in blocks, and scans them on all cores. Calls `apply` with the pieces of each
// block, and then what that returns. Both happen for one block at a time, in the order of the file.
// `keep_all` is LineScanner's.
absl::Status ScanInParallel(NamedLog& log, const CompiledRules& rules, bool keep_all,
                            absl::FunctionRef<BlockDelivery(std::span<const LineScanner>)> apply);

}  // namespace tracectl
