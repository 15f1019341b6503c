#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"

namespace tracectl {

// What to read. WatchRequest in proto/tracectl/v1/sources.proto explains the fields.
struct WatchSpec {
  std::vector<std::string> paths;
  std::string run;
  std::string timezone;
  bool arguments = false;
  bool once = false;
  std::vector<std::string> exclude;
};

// What the daemon's flags and config say. All of it can change while it runs.
struct IngestConfig {
  // These are not stored: the next config replaces them.
  std::vector<WatchSpec> watches;
  // The rules for logs, read again whenever the file changes. Empty: the built-in presets.
  std::string rules_path;
  // The IANA zone of log stamps that have none, unless a watch names another. Empty: the local one.
  std::string timezone;
  // If there are any, Watch() reads only beneath these directories.
  std::vector<std::string> allowed_roots;
  // As in WatchSpec, for every watch.
  std::vector<std::string> exclude;
};

struct IngestOptions {
  IngestConfig config;
  // This node's name, for the processes whose logs a standing daemon sees grow on its own disks.
  std::string host;
  // Without it, changes are found by polling alone, as they are on NFS and Lustre.
  bool use_inotify = true;
  // How long a log must be quiet until a last line with no newline shows, and until it is complete.
  absl::Duration provisional_after = absl::Seconds(2);
  absl::Duration complete_after = absl::Minutes(10);
  // How long a read may hang until other files stop waiting for its thread.
  absl::Duration stuck_after = absl::Seconds(2);
};

}  // namespace tracectl
