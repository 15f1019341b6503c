#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "daemon/ingest/files/input_file.h"
#include "daemon/ingest/rotation/resume_state.pb.h"
#include "daemon/ingest/schedule/scheduler.h"
#include "daemon/ingest/sources/read_request.h"
#include "daemon/ingest/sources/source_registry.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Keeps one trace's events equal to its file, which is read whole whenever it or the roles have
// changed. A file that is byte for byte another trace of its run is not read, nor is one that only
// repeats some events of the file beside it. Not thread-safe.
class TraceSource {
 public:
  // Has an earlier source of the same events Skip() its file.
  using Displacer = absl::FunctionRef<absl::Status(const SourceRegistry::FirstReader& earlier,
                                                   const std::string& reason)>;

  TraceSource(SourceRegistry* registry, std::string path);
  TraceSource(SourceRegistry* registry, ResumedSource resumed);

  uint64_t id() const { return info_.id; }
  const std::string& path() const { return path_; }
  bool has_events() const { return !info_.extent.empty(); }
  // Of the file that its events came from.
  std::optional<uint64_t> inode() const;

  // Whether its file has been renamed, gzipped or unpacked to `file`.
  bool HasMovedTo(const InputFile& file) const;
  void MoveTo(const ReadRequest& request, const InputFile& file);

  // Brings the source up to date with `file`, or asks for the run that will. Cancelled or Aborted
  // if that must be tried again; any other error is the file's own, and the source shows it.
  absl::Status Update(const ReadRequest& request, TaskRun& run, const InputFile& file,
                      Displacer displace);
  // Drops its events, and lists the file as skipped.
  void Skip(std::string reason);
  // Its file has gone. The events stay, and a source that never had any is removed.
  void Leave() const;

 private:
  bool HasContentOf(const InputFile& file) const;
  bool HasRolesOf(const ReadRequest& request) const;
  absl::StatusOr<std::optional<SourceRegistry::FirstReader>> FindOriginal(
      const ReadRequest& request, const TaskRun& run, const InputFile& file,
      const stored::ResumeState& state, Displacer displace);
  absl::Status Load(const ReadRequest& request, TaskRun& run, const InputFile& file,
                    Displacer displace);
  void Show(const ReadRequest& request, const InputFile& file, SourceState state,
            uint64_t bytes_read, std::string message = "");
  void Remember(const ReadRequest& request, const InputFile& file, SourceUpdate update);

  SourceRegistry* registry_;
  std::string path_;
  SourceInfo info_;   // As checkpointed, if it has been.
  SourceInfo shown_;  // As Show() left it.
  stored::ResumeState state_;
  // The file as it was when it was refused, or found to be a copy of the source `original_`.
  std::optional<FileStamp> passed_over_;
  uint64_t original_ = 0;
  SteadyTime rests_until_ = kLongAgo;
};

}  // namespace tracectl
