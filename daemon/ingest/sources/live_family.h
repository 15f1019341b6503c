#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "daemon/ingest/rotation/read_plan.h"
#include "daemon/ingest/schedule/scheduler.h"
#include "daemon/ingest/sources/file_kind.h"
#include "daemon/ingest/sources/live_source.h"
#include "daemon/ingest/sources/read_request.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Where to look for the files of a family.
enum class Search : uint8_t {
  kKnownFiles,
  kDirectories,  // List those anew in which they lay.
  kNeighbours,   // And the directories next to them.
};

// The growing sources that were written under one name. It carries out what PlanReads() decides.
// A file that is rotated away is followed by the next in the same source. One that is truncated or
// deleted with no copy left ends its source, so that a restarted job never closes the slices of the
// one before. Not thread-safe.
class LiveFamily {
 public:
  using Files = std::vector<const KnownFile*>;
  using Lister = absl::FunctionRef<absl::StatusOr<Files>(Search search)>;
  // Returns the source that has read a file under another family's name, or null.
  using Adopter =
      absl::FunctionRef<absl::StatusOr<std::unique_ptr<LiveSource>>(const InputFile& file)>;

  explicit LiveFamily(SourceRegistry* registry) : registry_(registry) {}

  void Add(std::unique_ptr<LiveSource> source);
  const std::vector<std::unique_ptr<LiveSource>>& sources() const { return sources_; }

  // Reads on in the files that are being written. Returns false if that takes a Survey().
  bool ReadOn(const ReadRequest& request, TaskRun& run);
  // Finds out what became of each file, and reads all that is new.
  absl::Status Survey(const ReadRequest& request, TaskRun& run, Lister list, Adopter adopt);

  // If one of its files has moved to `file`, gives up the source to the family of `to`. Where the
  // rest of a log stays behind, that is a new one which starts where the old one stopped in that
  // file. Otherwise returns null.
  absl::StatusOr<std::unique_ptr<LiveSource>> Release(const InputFile& file, const ReadRequest& to);
  // Checkpoints every source, and forgets it.
  void Unload();

 private:
  enum class Progress : uint8_t { kDone, kLookAgain };

  // A source, and the file that holds each of its parts; null for a part that is gone.
  struct Placed {
    LiveSource* source;
    std::vector<const InputFile*> files;
    std::optional<int> overtaken;  // A part that has grown since a later one began.

    const InputFile* last() const { return files.empty() ? nullptr : files.back(); }
  };
  // A ReadPlan, in terms of sources and files.
  struct Look {
    std::vector<Placed> placed;  // In the order of `sources_`.
    Files next_files;
    Files other_writers;
    bool continues = false;
    bool should_wait = false;
  };

  // The source that the next file goes on with, or null.
  LiveSource* current() const;
  void Sort();
  LiveSource& Start(const ReadRequest& request, const LiveFormat& format, absl::string_view path,
                    bool other_writer);

  absl::StatusOr<Progress> Step(const ReadRequest& request, TaskRun& run, const Files& files,
                                Adopter adopt);
  absl::StatusOr<Look> Plan(const ReadRequest& request, const Files& files);
  absl::StatusOr<Progress> AdoptMovedFile(const Look& look, Adopter adopt);
  bool CanReadAgain(const Placed& placed) const;
  Progress RestartOutdated(const ReadRequest& request, const Look& look);
  uint64_t ShowBacklog(const ReadRequest& request, const TaskRun& run, const Look& look);
  absl::StatusOr<Progress> ReadGrowth(const ReadRequest& request, TaskRun& run,
                                      const Placed& placed);
  absl::Status SeparateWriter(const ReadRequest& request, TaskRun& run, const Placed& placed);
  void HandOver(const ReadRequest& request, TaskRun& run, LiveSource& source);
  absl::StatusOr<Progress> ReadNewFiles(const ReadRequest& request, TaskRun& run, const Look& look);
  bool IsConfirmed(const ReadRequest& request, const Look& look);
  bool WaitsForBase(const ReadRequest& request, TaskRun& run, const Look& look);
  absl::Status EndCurrent(const ReadRequest& request, TaskRun& run);
  void DropLostParts(const Placed& placed);
  absl::StatusOr<Progress> Settle(const ReadRequest& request, const Look& look);

  SourceRegistry* const registry_;
  // Those of other writers, and then the log's own, oldest first.
  std::vector<std::unique_ptr<LiveSource>> sources_;
  // Set while nothing is unread but what these sources' last files may gain.
  std::vector<LiveSource*> followed_;
  std::vector<uint64_t> unconfirmed_;  // What the last look would have read.
  bool newest_is_lost_ = false;        // At the last look.
  std::optional<SteadyTime> waiting_since_;
};

}  // namespace tracectl
