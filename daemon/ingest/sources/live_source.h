#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "daemon/ingest/files/input_file.h"
#include "daemon/ingest/rotation/resume_state.pb.h"
#include "daemon/ingest/schedule/scheduler.h"
#include "daemon/ingest/sources/live_formats.h"
#include "daemon/ingest/sources/read_request.h"
#include "daemon/ingest/sources/source_registry.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// The live writer. It passes the files that were written one after another through one LiveReader
// of any format, and publishes the events. These, its offsets and its reader's state are only ever
// checkpointed together, and that is what stores each event exactly once. Not thread-safe.
class LiveSource {
 public:
  LiveSource(SourceRegistry* registry, ResumedSource resumed);
  // A new source, which is stored once it has read something. Its id follows from `path`.
  LiveSource(SourceRegistry* registry, const ReadRequest& request, const LiveFormat& format,
             absl::string_view path);
  ~LiveSource();

  uint64_t id() const { return info_.id; }
  const LiveFormat& format() const { return LiveFormatNamed(live().format()); }
  Extent extent() const;
  const stored::ResumeState& state() const { return state_; }
  const stored::LiveState& live() const { return state_.live(); }
  // Changes are stored with the next checkpoint, which then comes soon.
  stored::ResumeState& mutable_state();
  // What it has read may be in no file now, so its checkpoint must not be put off.
  void SaveSoon() { urgent_ |= unsaved_; }
  bool unsaved() const { return unsaved_; }
  // Whether it has no events, and knows of none that are elsewhere.
  bool IsEmpty() const;
  // Whether it was read with the settings that apply now.
  bool IsCurrent(const ReadRequest& request) const;
  // Whether it was text of no known kind for so long that the rest is not worth reading.
  bool IsTakenForData(const ReadRequest& request) const;
  // Whether its reader asks for a Restart().
  bool misread() const { return start_over_with_.has_value(); }

  // Notes that part `index` is in `file` now, or that only its start is.
  void MovePart(int index, const InputFile& file);
  absl::Status CutPart(int index, const InputFile& file);
  // After a restart, fetches the unfinished record from `files`, which hold its parts or are null.
  absl::Status RecoverPending(std::span<const InputFile* const> files);

  // Reads what `file` has beyond the last part. Aborted if the file turns out to be another;
  // Cancelled if reading must stop. What was read until then counts.
  absl::Status ReadOn(const ReadRequest& request, TaskRun& run, const InputFile& file);
  // Starts a part with `file`, and reads it. `previous` holds the last part, or is null.
  absl::Status ReadNew(const ReadRequest& request, TaskRun& run, const InputFile& file,
                       const InputFile* previous);
  // No more text will follow, so an unfinished record is all that there is of it.
  absl::Status End(const ReadRequest& request);

  // Drops all events and parts, for the files to be read again.
  enum class Ids : uint8_t { kKeep, kChange };
  void Restart(const ReadRequest& request, Ids ids);
  // Goes on with its events as they are, though its reader asks for a Restart().
  void DeclineRestart();
  // Goes on with its events as they are under the settings that apply now, if its format can.
  void AdoptSettings(const ReadRequest& request);
  // Moves `count` parts from `first` on to a new source, which reads on where this one stopped in
  // them. The events stay. Both must be checkpointed in one Store::Batch.
  std::unique_ptr<LiveSource> SplitOff(const ReadRequest& request, int first, int count);

  // Sets the progress that is shown, in bytes of its files.
  void SetBacklog(uint64_t unread_bytes, uint64_t total_bytes, bool loading);
  void CaughtUp() { loading_ = false; }
  // Takes its path, run and family from `request`.
  void Describe(const ReadRequest& request);
  // Shows all that was read, checkpoints it if that is due, and asks for the next run.
  void Publish(const ReadRequest& request, TaskRun& run);
  // Notes that no more is to be read, so it is no longer live.
  void Close();
  // After Suspend(), drops the reader's state, which may quote lines. A new source will read on.
  void ForgetReader();
  // Checkpoints, and lets go of the reader.
  void Suspend();

 private:
  struct Reading;

  absl::StatusOr<std::unique_ptr<LiveReader>> OpenReader(const ReadRequest& request,
                                                         absl::string_view saved) const;
  absl::Status Resume(const ReadRequest& request);
  size_t ReadyBytes(const ReadRequest& request, TaskRun& run, absl::string_view text,
                    const FileStamp& stamp);
  void Feed(const ReadRequest& request, absl::string_view text, const FileStamp& stamp);
  void LookForWriter(int64_t arrival_ns, int64_t last_ns_before, bool cut);
  void EndFile();
  void NoteGrowth(absl::string_view pending, int64_t modified_ns);
  // Whether the end of the file would give more events.
  bool Unfinished() const;
  // How long it has not grown.
  absl::Duration quiet() const { return SteadyNow() - grew_at_; }
  std::shared_ptr<const Layout> Locate(const ReadRequest& request, Layout layout) const;
  void ShowUnfinishedRecord(const ReadRequest& request, SourceUpdate& update);
  void SetState(const ReadRequest& request);
  SteadyTime CheckpointDue();
  void Send(SourceUpdate update, bool checkpoint);
  void AskForRun(const ReadRequest& request, TaskRun& run);

  SourceRegistry* const registry_;
  SourceInfo info_;
  stored::ResumeState state_;
  std::string pending_;  // See LiveState.pending_bytes. Shorter until RecoverPending().
  std::shared_ptr<const Segment> open_;
  std::shared_ptr<const Segment> provisional_;
  bool provisional_recognised_ = false;
  std::unique_ptr<Reading> reading_;  // Null while the source is quiet.

  std::optional<std::string> start_over_with_;
  int restarts_left_ = 3;  // That its reader may ask for.
  bool loading_ = false;
  std::string damage_;
  bool unsaved_ = false;
  bool urgent_ = false;         // More is unsaved than what its file could give again.
  uint64_t unsaved_bytes_ = 0;  // Of its files.
  // About how much a checkpoint writes besides the events.
  uint64_t checkpoint_bytes_ = 0;
  std::optional<SteadyTime> booked_checkpoint_;
  bool followed_ = false;  // It has been read to its end, so new text was written just now.
  bool seen_growing_ = false;
  // The latest appends to one file, of which none looked like a piece of a copy.
  struct Appends {
    int count = 0;
    int64_t first_arrival_ns = 0;
    std::optional<absl::Duration> lag;  // Of the first stamp among them, behind the clock.
  } appends_;
  SteadyTime grew_at_;
  SteadyTime earliest_checkpoint_ = kLongAgo;
  // NULs before `hole_limit_` are real if they are still there at `hole_deadline_`.
  uint64_t hole_limit_ = 0;
  SteadyTime hole_deadline_;
};

}  // namespace tracectl
