#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "clients/common/connection.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

inline constexpr char kFileArgumentsHelp[] =
    "Traces, logs or directories (default: ask the daemon,\nor with none read the latest "
    "'tracectl run')";

// Makes a path that a user typed absolute, with no "." or "..". It need not exist.
absl::StatusOr<std::string> PathForDaemon(const std::string& path);

// The name of the run that `paths` make: that of the first file or directory.
std::string RunNameFor(const std::vector<std::string>& paths);

// Has a private daemon read files and directories, as users typed them, into `run`. Returns at
// once: Wait or Subscribe tells of progress. Without `follow`, each file ends at its last byte. May
// be called again, for the same run or another.
absl::Status AddFiles(const Connection& connection, const std::vector<std::string>& paths,
                      absl::string_view run, bool follow);

// A line for each file that should have given events, and has not given all: it is refused, cut
// short or still loading. Past the first few they are only counted.
std::vector<std::string> ListUnreadFiles(const v1::ListSourcesResponse& listed);

// What to tell the user about files that have been read. Each line names its file.
struct FileReport {
  // Files that were named and refused.
  std::vector<std::string> errors;
  // Partial files, events that were skipped, and what was passed over in directories.
  std::vector<std::string> warnings;
  // Whether any file could be read.
  bool any_read = false;
};

FileReport ReportOnFiles(const v1::ListSourcesResponse& listed);

}  // namespace tracectl
