#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "daemon/ingest/files/folder.h"
#include "daemon/ingest/readers/live_reader.h"
#include "daemon/ingest/rotation/resume_state.pb.h"
#include "daemon/ingest/sources/source_registry.h"
#include "daemon/model/source_info.h"
#include "daemon/model/track.h"

namespace tracectl {

// One path of a WatchSpec.
struct WatchedPath {
  std::string path;
  std::string run;
  std::optional<absl::TimeZone> zone;
  std::vector<std::string> exclude;
  bool arguments = false;
  bool once = false;
  bool from_config = false;
  // If the spec names a log and rotations of it, the file names of them all.
  std::vector<std::string> relatives;

  bool operator==(const WatchedPath&) const = default;
};

// Why a file is read.
struct Origin {
  std::shared_ptr<const WatchedPath> watch;
  std::string run;
  std::string root;    // The directory or file that the watch names or matches.
  bool named = false;  // `root` is this very file, and no pattern's match.

  bool operator==(const Origin&) const = default;
};

// The directory that a family of files lies in.
struct Location {
  Folder folder;
  int depth = 0;  // Below the directory that is watched.
  uint64_t device = 0;
  bool local_disk = false;
  bool notified = false;  // Whether inotify tells of every write there.
  bool crowded = false;   // Whether hundreds of other families lie there.
  bool has_subdirectories = false;
};

// Which family of files to read, why, and how. Plain data.
struct ReadRequest {
  FamilyKey family;
  Origin origin;
  Location location;
  ReaderSettings reader;
  // See IngestOptions. The host is empty unless this is a standing daemon.
  std::string host;
  absl::Duration provisional_after;
  absl::Duration complete_after;

  bool once() const { return origin.watch->once; }

  // Fills in the path, the run and `named`, for the file at `real_path`.
  void Describe(absl::string_view real_path, SourceInfo& info) const;
  void Describe(stored::ResumeState& state) const;
  // See SourceInfo::shared_key. `hash` is of the start of the file.
  std::string SharedKey(uint64_t inode, uint64_t hash) const;
};

// Gives the processes that lack them the rank and host that `path` tells.
std::shared_ptr<const Layout> WithPathHints(Layout layout, absl::string_view path);

}  // namespace tracectl
