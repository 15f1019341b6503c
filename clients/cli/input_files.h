#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/command_context.h"

namespace tracectl {

// What a command must not write over: its `files`, and every file that its daemon reads or would
// take `output` for. An earlier export or report is skipped by the daemon, and may be replaced.
absl::StatusOr<std::vector<std::string>> InputFilesOf(CommandContext& context,
                                                      std::vector<std::string> files,
                                                      const std::string& output);

}  // namespace tracectl
