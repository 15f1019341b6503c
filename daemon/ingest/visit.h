#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "daemon/ingest/files/folder.h"
#include "daemon/ingest/ingest_context.h"
#include "daemon/ingest/jobs/scheduler.h"
#include "daemon/ingest/resume_state.pb.h"
#include "daemon/model/source_info.h"
#include "daemon/model/track.h"
#include "util/system/mount.h"

namespace tracectl {

// One path of a WatchSpec.
struct WatchedPath {
  std::string path;
  std::string run;
  std::optional<absl::TimeZone> zone;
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

// Where a family of files lies, and why it is read.
struct Place {
  Folder folder;
  Origin origin;
  Mount mount;
  uint64_t device = 0;
  bool notified = false;  // Whether inotify tells of every write there.
  bool crowded = false;   // Whether hundreds of other families lie there.
};

// One run of a FileJob, as the code that reads its files sees it.
struct Visit {
  IngestContext& context;
  const FamilyKey& family;
  const Place& place;
  const Turn& turn;
  const IngestSettings& settings;
  int directory = -1;
  Next next;

  bool once() const { return place.origin.watch->once; }
  // The family's own file name.
  absl::string_view base() const { return SplitPath(family.path).second; }
  std::string RealPath(absl::string_view name) const { return JoinPath(place.folder.real, name); }

  void PollWithin(absl::Duration delay) { next.poll = std::min(next.poll, delay); }
  // Returns true if this turn may do heavy work. If not, asks for one of `workload`.
  bool MayDo(Workload workload);
  // Not OK once reading must stop.
  absl::Status Check() const;

  // Fills in what follows from the place, for the file called `name`.
  void Describe(absl::string_view name, SourceInfo& info) const;
  void Describe(stored::ResumeState& state) const;
  // See SourceInfo::shared_key.
  std::string SharedKey(const stored::Part& part) const;
  // Gives the processes that lack them the rank and host that the path tells.
  std::shared_ptr<const Layout> Locate(Layout layout, absl::string_view path) const;
};

}  // namespace tracectl
