#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "daemon/ingest/files/text_file.h"
#include "daemon/ingest/log/hole_waiter.h"
#include "daemon/ingest/log/log_pace.h"
#include "daemon/ingest/resume_state.pb.h"
#include "daemon/ingest/source_registry.h"
#include "daemon/ingest/visit.h"

namespace tracectl {

class PartReader;

// One log: the files that were written one after another, read through one parser. Its events, its
// offsets and its parser's state are only ever checkpointed together, and that is what stores each
// event exactly once. Not thread-safe.
class LogSource {
 public:
  explicit LogSource(ResumedSource resumed);
  ~LogSource();

  // A new source, which is stored once it has read something.
  static std::unique_ptr<LogSource> Make(const Visit& visit, uint64_t sequence);

  uint64_t id() const { return info_.id; }
  Extent extent() const;
  const stored::ResumeState& state() const { return state_; }
  // Changes are stored with the next checkpoint.
  stored::ResumeState& mutable_state();
  // Whether it was text of no known kind for so long that the rest is not worth reading.
  bool given_up() const { return info_.state == SourceState::kSkipped; }
  // Undoes that.
  void Persevere() {
    if (given_up()) info_.state = SourceState::kLoading;
  }
  // Whether it has no events, and knows of none that are elsewhere.
  bool Barren() const;
  // Whether it was read with the rules and the zone that apply now.
  bool IsCurrent(const Visit& visit) const;
  // Whether `file` is one that it has read all of, untouched since.
  bool HasRead(const TextFile& file) const;

  // Notes that part `index` is in `file` now; or, if it is `cut`, that only its start is.
  absl::Status MovePart(const Visit& visit, int index, const TextFile& file, bool cut);
  // Reads what `file`, which holds part `index`, has beyond it. Aborted if the file turns out to be
  // another; Cancelled if reading must stop. What was read until then counts.
  absl::Status Read(Visit& visit, int index, const TextFile& file);
  // Starts a part with `file`, and reads it.
  absl::Status ReadNew(Visit& visit, const TextFile& file);
  // No more text will follow, so an unfinished line is all that there is of it.
  absl::Status End(Visit& visit);
  // Drops all events and parts, for the files to be read again. Ids change only if the rules have.
  void Restart(Visit& visit);

  // Sets the progress that is shown, in bytes of its files.
  void SetBacklog(uint64_t unread_bytes, uint64_t total_bytes, bool loading);
  void CaughtUp() { loading_ = false; }
  // Shows all that was read, checkpoints it if that is due, and asks for the next visit.
  void Publish(Visit& visit);
  // Checkpoints, and lets go of the parser. If it is not `watched`, the log is no longer live.
  void Suspend(IngestContext& context, bool watched);

 private:
  struct Reading;

  absl::Status Resume(const Visit& visit);
  absl::Status ReadToEnd(Visit& visit, PartReader& reader, const stored::Part& part, bool is_last);
  void Feed(const Visit& visit, absl::string_view text, const FileStamp& stamp, bool is_last);
  // Whether the end of the file would give more events.
  bool Unfinished() const;
  void FinishLine(const Visit& visit);
  void NoteGrowth(const FileStamp& stamp);
  void ShowUnfinishedLine(const Visit& visit, SourceUpdate& update);
  void Describe(const Visit& visit);
  void Judge(const Visit& visit, bool matched);
  void Send(IngestContext& context, SourceUpdate update, bool checkpoint);
  void AskForVisit(Visit& visit);

  SourceInfo info_;
  stored::ResumeState state_;
  std::shared_ptr<const Segment> open_;
  std::shared_ptr<const Segment> provisional_;
  bool provisional_matched_ = false;
  std::unique_ptr<Reading> reading_;  // Null while the log is quiet.

  bool loading_ = false;
  std::string damage_;
  bool unsaved_ = false;
  bool followed_ = false;  // It has been read to its end, so new text was written just now.
  bool seen_growing_ = false;
  LogPace pace_;
  HoleWaiter hole_;
};

}  // namespace tracectl
