#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "daemon/ingest/ingest_context.h"
#include "daemon/ingest/ingester.h"
#include "daemon/ingest/visit.h"

// Checks what users ask to have watched. Errors give the cause and the remedy.

namespace tracectl {

// Unset for an empty name.
absl::StatusOr<std::optional<absl::TimeZone>> LoadZone(const std::string& name);

// An absolute path, without "." and ".." and without a slash at its end.
absl::StatusOr<std::string> NormalPath(const std::string& path);

// Appends one watch for each path of `spec`. Touches no file.
absl::Status AddPaths(const WatchSpec& spec, bool from_config, std::vector<WatchedPath>& watches);

// Whether a client may add `watch`, and a FILE argument is there to be read.
absl::Status CheckWatch(const WatchedPath& watch, const IngestSettings& settings);

struct ParsedConfig {
  std::vector<WatchedPath> watches;
  IngestSettings settings;
  std::string rules_text;
};

// Reads and compiles the rule file too.
absl::StatusOr<ParsedConfig> ParseIngestConfig(const IngestConfig& config);

}  // namespace tracectl
