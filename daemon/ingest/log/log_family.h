#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "daemon/ingest/files/text_file.h"
#include "daemon/ingest/log/copy_filter.h"
#include "daemon/ingest/log/log_source.h"
#include "daemon/ingest/log/part_matching.h"
#include "daemon/ingest/visit.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// The logs that were written under one name. A file that is rotated away is followed by the next in
// the same source. One that is truncated or deleted with no copy left ends its source, so that a
// restarted job never closes the slices of the one before. Not thread-safe.
class LogFamily {
 public:
  // Returns the family's text files: as last heard of, or from a new listing of the directory.
  using Lister = absl::FunctionRef<absl::StatusOr<std::vector<TextFile>>(bool list_again)>;

  explicit LogFamily(std::string base) : matcher_(std::move(base)) {}

  // Adds a stored source.
  void Load(ResumedSource resumed);
  bool empty() const { return sources_.empty(); }
  // If the file `name` is not read because it is a copy of another log, that log's path; else null.
  const std::string* OriginalOf(const std::string& name) const { return copies_.OriginalOf(name); }

  // Reads on in the file that is being written. Returns false if that takes a Survey().
  bool ReadOn(Visit& visit);
  // Finds out what became of each file, and reads all that is new.
  absl::Status Survey(Visit& visit, Lister list);

  // Checkpoints every source, and forgets it.
  void Unload(IngestContext& context, bool watched);

 private:
  struct Holding {
    LogSource* source;
    int index;
    const TextFile* file;  // Null if the part is gone.

    const stored::Part& part() const { return source->state().parts(index); }
    uint64_t UnreadBytes() const;
  };
  struct Findings {
    std::vector<Holding> holdings;  // Oldest first.
    std::vector<const TextFile*> new_files;
  };
  struct Verdict {
    std::vector<uint64_t> new_inodes;  // Oldest first.
    bool continues = false;            // Whether they go on with the last source.

    bool operator==(const Verdict&) const = default;
  };

  absl::StatusOr<bool> Step(Visit& visit, std::span<const TextFile> files);
  absl::StatusOr<Findings> Examine(const Visit& visit, std::span<const TextFile> files);
  absl::StatusOr<bool> AdoptOrSift(Visit& visit, Findings& findings);
  bool Refresh(Visit& visit, const Findings& findings);
  void HandOver(Visit& visit, LogSource& source);
  bool ShowBacklog(Visit& visit, const Findings& findings);
  absl::StatusOr<bool> ReadGrowth(Visit& visit, const Findings& findings);
  absl::StatusOr<bool> ReadNewFiles(Visit& visit, const Findings& findings);
  absl::StatusOr<bool> Doubts(Visit& visit, const TextFile& file, bool continues);
  absl::Status StartSource(Visit& visit);
  void DropLostParts(const Findings& findings);
  void DropEmptySources(IngestContext& context, const Findings& findings);

  PartMatcher matcher_;
  CopyFilter copies_;
  std::vector<std::unique_ptr<LogSource>> sources_;  // Oldest first.
  std::optional<Verdict> unconfirmed_;
  std::optional<SteadyTime> doubted_since_;
  bool steady_ = false;  // The last part is in the base file, and nothing else is unread.
};

}  // namespace tracectl
