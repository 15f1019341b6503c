#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "daemon/ingest/files/text_file.h"
#include "daemon/ingest/resume_state.pb.h"
#include "daemon/ingest/source_registry.h"
#include "daemon/ingest/visit.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Keeps one trace's events equal to its file, which is read whole whenever it has changed. The file
// may be gzipped or unpacked meanwhile. Not thread-safe.
class TraceSource {
 public:
  TraceSource() = default;
  explicit TraceSource(ResumedSource resumed);

  // 0 until it has been shown.
  uint64_t id() const { return info_.id; }
  bool has_events() const { return !info_.extent.empty(); }

  // Brings the source up to date with `file`, or asks for the visit that will. Cancelled or Aborted
  // if that must be tried again; any other error is the file's own, and the source shows it.
  absl::Status Update(Visit& visit, const TextFile& file);

  // Its file has gone. The events stay, and a source that never had any is removed.
  void Leave(IngestContext& context) const;

 private:
  absl::StatusOr<bool> SameContent(const TextFile& file) const;
  absl::Status Load(Visit& visit, const TextFile& file, bool same_content);
  void Refuse(Visit& visit, const TextFile& file, const absl::Status& cause);
  void Show(Visit& visit, const TextFile& file, SourceState state, uint64_t bytes_read,
            std::string message = "") const;
  void Remember(Visit& visit, const TextFile& file, SourceUpdate update);

  SourceInfo info_;  // As checkpointed, if it has been.
  stored::ResumeState state_;
  std::optional<FileStamp> refused_;
  SteadyTime rests_until_ = kLongAgo;
};

// Of a trace and its gzipped twin, the one to read: the other is being made from it.
const TextFile& OriginalOf(std::span<const TextFile> files);

}  // namespace tracectl
