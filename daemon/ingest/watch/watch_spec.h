#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "daemon/ingest/sources/read_request.h"
#include "daemon/ingest/watch/ingest_config.h"

// Checks what users ask to have watched. Errors give the cause and the remedy.

namespace tracectl {

// The part of the config that tasks read. Immutable: a change makes a new one.
struct IngestSettings {
  ReaderSettings reader;
  std::vector<std::string> allowed_roots;  // Canonical.
  std::vector<std::string> exclude;

  // PermissionDenied unless clients may watch `real_path`, which users know as `path`.
  absl::Status CheckAllowed(absl::string_view path, absl::string_view real_path) const;
  // The same for the part of a watch before any wildcard. Whether that exists makes no difference.
  absl::Status CheckAllowed(const WatchedPath& watch) const;
  bool Excludes(const WatchedPath& watch, const std::string& shown_path) const;
};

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
