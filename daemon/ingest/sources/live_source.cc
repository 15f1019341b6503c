#include "daemon/ingest/sources/live_source.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "daemon/formats/log/time/zone_trial.h"
#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/rotation/fingerprint.h"
#include "daemon/ingest/rotation/part_reader.h"
#include "daemon/ingest/rotation/read_plan.h"
#include "daemon/ingest/sources/live_events.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr size_t kMaxUnpublishedBytes = 16 << 20;
constexpr absl::Duration kKeepReaderFor = absl::Seconds(30);
constexpr absl::Duration kShortestPoll = absl::Milliseconds(50);
// Text in a run's directory may be a data set, and reading all of that would take minutes.
constexpr uint64_t kGiveUpAfterBytes = 16 << 20;
// No program copies in smaller pieces, but a progress bar is drawn in them.
constexpr size_t kLeastCopiedBytes = 1024;

// What a checkpoint writes for the catalog's pages, and for each track's strip.
constexpr uint64_t kLeastCheckpointBytes = 8 << 10;
constexpr uint64_t kCheckpointBytesPerTrack = 128;

// Goes by the file's own time, which may be another machine's.
SteadyTime WrittenAt(int64_t modified_ns) {
  return SteadyNow() - FileStamp{.modified_ns = modified_ns}.Age();
}

bool ShouldHaveEvents(const ReadRequest& request) {
  return request.origin.named || IsNamedLikeLog(SplitPath(request.family.path).second);
}

// Whether `text` begins as one of `lines` does, but for its digits.
bool BeginsLikeALine(absl::string_view text, absl::string_view lines) {
  const auto alike = [](char a, char b) {
    return a == b || (absl::ascii_isdigit(a) && absl::ascii_isdigit(b));
  };
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    if (line.size() >= kLineShapeBytes &&
        std::ranges::equal(line.substr(0, kLineShapeBytes), text.substr(0, kLineShapeBytes),
                           alike)) {
      return true;
    }
  }
  return false;
}

}  // namespace

struct LiveSource::Reading {
  Reading(std::unique_ptr<LiveReader> reader, LiveEvents events, LivePacing* pacing)
      : reader(std::move(reader)), events(std::move(events)), pacing(pacing) {}
  ~Reading() { SetRest(absl::ZeroDuration()); }

  void SetRest(absl::Duration now) { pacing->AddRest(now - std::exchange(rest, now)); }

  std::unique_ptr<LiveReader> reader;
  LiveEvents events;
  std::optional<uint64_t> published_layout;
  LivePacing* const pacing;
  absl::Duration rest;  // Its part of the daemon's.
};

LiveSource::LiveSource(SourceRegistry* registry, ResumedSource resumed)
    : registry_(registry),
      info_(std::move(resumed.info)),
      state_(std::move(resumed.state)),
      open_(std::move(resumed.open)),
      damage_(info_.state == SourceState::kPartial ? info_.message : ""),
      grew_at_(WrittenAt(info_.modified_ns)) {}

LiveSource::LiveSource(SourceRegistry* registry, const ReadRequest& request,
                       const LiveFormat& format, absl::string_view path)
    : registry_(registry),
      info_{.id = registry->NewId(path), .generation = 1, .format = SourceFormat::kLog},
      grew_at_(WrittenAt(0)) {
  state_.mutable_live()->set_format(std::string(format.name));
  state_.mutable_live()->set_version(format.version(request.reader));
  request.Describe(state_);
}

LiveSource::~LiveSource() = default;

stored::ResumeState& LiveSource::mutable_state() {
  unsaved_ = urgent_ = true;
  return state_;
}

Extent LiveSource::extent() const { return reading_ ? reading_->events.extent() : info_.extent; }

bool LiveSource::IsEmpty() const {
  return !live().recognised() && !live().incomplete() && info_.extent.empty();
}

bool LiveSource::IsCurrent(const ReadRequest& request) const {
  return live().version() == format().version(request.reader);
}

bool LiveSource::IsTakenForData(const ReadRequest& request) const {
  return IsEmpty() && !state_.parts().empty() && !ShouldHaveEvents(request) &&
         state_.parts().rbegin()->offset() >= kGiveUpAfterBytes;
}

void LiveSource::MovePart(int index, const InputFile& file) {
  stored::Part& part = *state_.mutable_parts(index);
  if (part.inode() != file.stamp().inode) appends_ = {};  // rsync renames each longer copy.
  if (part.path() == file.path() && part.inode() == file.stamp().inode) return;
  unsaved_ = urgent_ = true;
  part.set_path(file.path());
  part.set_inode(file.stamp().inode);
}

absl::Status LiveSource::CutPart(int index, const InputFile& file) {
  ASSIGN_OR_RETURN(const InputFile::Window head, file.head());
  ASSIGN_OR_RETURN(const InputFile::Window tail, file.tail());
  stored::Part& part = *mutable_state().mutable_parts(index);
  SetHead(head.text, part);
  SetTail(tail.text.substr(std::max(head.start, tail.start) - tail.start), part);
  part.set_offset(tail.end());
  state_.mutable_live()->set_incomplete(true);
  state_.mutable_live()->clear_pending_bytes();  // They are in no file now.
  return absl::OkStatus();
}

absl::Status LiveSource::RecoverPending(std::span<const InputFile* const> files) {
  if (pending_.size() >= live().pending_bytes()) return absl::OkStatus();
  std::string text;
  for (size_t i = files.size(); i-- > 0 && files[i] != nullptr;) {
    const stored::Part& part = state_.parts(i);
    const size_t size =
        std::min(live().pending_bytes() - text.size(), part.offset() - part.start());
    if (size == 0) break;
    ASSIGN_OR_RETURN(const std::string piece, files[i]->Read(part.offset() - size, size));
    ASSIGN_OR_RETURN(const Likeness likeness, Compare(*files[i], part));
    if (!HoldsAll(likeness)) return absl::AbortedError("it was truncated while it was being read");
    text.insert(0, piece);
  }
  pending_ = std::move(text);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<LiveReader>> LiveSource::OpenReader(const ReadRequest& request,
                                                                   absl::string_view saved) const {
  ReaderSettings settings = request.reader;
  settings.path = info_.path;
  return format().open(settings, saved);
}

absl::Status LiveSource::Resume(const ReadRequest& request) {
  if (reading_) return absl::OkStatus();
  auto reader = OpenReader(request, live().reader());
  if (!reader.ok()) {
    mutable_state().mutable_live()->set_version("unreadable");  // As if the settings had changed.
    return absl::AbortedError(reader.status().message());
  }
  reading_ = std::make_unique<Reading>(*std::move(reader), LiveEvents(live(), open_),
                                       &registry_->pacing());
  return absl::OkStatus();
}

absl::Status LiveSource::ReadNew(const ReadRequest& request, TaskRun& run, const InputFile& file,
                                 const InputFile* previous) {
  ASSIGN_OR_RETURN(const InputFile::Window head, file.head());
  RETURN_IF_ERROR(Resume(request));
  // Copy-truncate may cut a line in two, but a file may also just lack its last newline.
  bool starts_in_line = !pending_.empty() && format().is_text && previous != nullptr;
  if (starts_in_line) {
    ASSIGN_OR_RETURN(InputFile::Window lines, previous->head());
    if (state_.parts().rbegin()->starts_in_line()) lines.text.erase(0, lines.text.find('\n'));
    starts_in_line = !BeginsLikeALine(head.text, absl::StrCat(lines.text, "\n", pending_));
  }
  if (!state_.parts().empty() && !starts_in_line) EndFile();
  stored::Part& part = *mutable_state().add_parts();
  MovePart(state_.parts_size() - 1, file);
  SetHead(head.text, part);
  part.set_start(head.start);
  part.set_offset(head.start);
  part.set_starts_in_line(starts_in_line);
  part.set_was_base(file.path() == request.family.path);
  absl::Status status = ReadOn(request, run, file);
  if (part.offset() == part.start()) state_.mutable_parts()->RemoveLast();
  unsaved_ = urgent_ = true;
  earliest_checkpoint_ = kLongAgo;  // Only then do its rotations in other directories find it.
  return status;
}

absl::Status LiveSource::ReadOn(const ReadRequest& request, TaskRun& run, const InputFile& file) {
  stored::Part& part = *state_.mutable_parts()->rbegin();
  ASSIGN_OR_RETURN(PartReader reader, PartReader::Open(file, &part));
  while (!reader.at_end()) {
    RETURN_IF_ERROR(registry_->CheckWritable(run.cancellation));
    const size_t prefix = pending_.size();
    const uint64_t file_offset = reader.file_offset();
    ASSIGN_OR_RETURN(const absl::string_view text, reader.Read(pending_));
    const size_t ready = ReadyBytes(request, run, text.substr(prefix), reader.stamp());
    if (ready > 0) {
      RETURN_IF_ERROR(Resume(request));
      Feed(request, text.substr(0, prefix + ready), reader.stamp());
      reader.Advance(text.substr(prefix, ready));
      info_.bytes_read += reader.file_offset() - file_offset;
      info_.bytes_total = std::max(info_.bytes_total, info_.bytes_read);
    }
    if (prefix + ready < text.size() || IsTakenForData(request)) return absl::OkStatus();
    if (!reader.at_end() && (reading_->events.finished_bytes() > kMaxUnpublishedBytes ||
                             CheckpointDue() <= SteadyNow())) {
      // The rest of the file was there already, so it must not pass for lines that just arrived.
      const bool followed = followed_;
      Publish(request, run);
      followed_ = followed;
    }
  }
  unsaved_ |=
      part.size() != reader.stamp().size || part.modified_ns() != reader.stamp().modified_ns;
  NoteReadToEnd(reader.stamp(), part);
  const absl::Status damage = reader.damage();
  damage_ = damage.ok() ? ""
                        : absl::StrCat("byte ", part.offset(), ": ", damage.message(),
                                       "; all before it was read");
  return absl::OkStatus();
}

// On NFS, what another node has written but not yet flushed reads as NULs for a moment. Returns how
// much of `text`, which follows the last part, lies before such a hole.
size_t LiveSource::ReadyBytes(const ReadRequest& request, TaskRun& run, absl::string_view text,
                              const FileStamp& stamp) {
  const stored::Part& part = *state_.parts().rbegin();
  if (!format().is_text || part.path() != request.family.path || request.once() || run.awaited() ||
      !stamp.JustWritten()) {
    return text.size();
  }
  const size_t nul = text.find('\0');
  if (nul == absl::string_view::npos) return text.size();
  if (part.offset() + nul >= hole_limit_ || stamp.size < hole_limit_) {
    hole_limit_ = part.offset() + nul < stamp.size ? stamp.size : UINT64_MAX;
    hole_deadline_ = SteadyNow() + request.provisional_after;
  }
  if (SteadyNow() >= hole_deadline_) return text.size();
  run.PollWithin(request.provisional_after / 10);
  return nul;
}

void LiveSource::Feed(const ReadRequest& request, absl::string_view text, const FileStamp& stamp) {
  WriteTimes times{.modified_ns = stamp.modified_ns};
  if (followed_ && !loading_) {
    times.arrival_ns = absl::GetCurrentTimeNanos();
    seen_growing_ = true;
  }
  unsaved_bytes_ += text.size() - pending_.size();
  const uint64_t changes = reading_->events.changes();
  const int64_t last_ns = extent().last_ns;
  const size_t done = reading_->reader->Consume(text, times, reading_->events);
  if (times.arrival_ns && reading_->events.changes() != changes) {
    info_.arrived_ns = *times.arrival_ns;
  }
  if (times.arrival_ns && request.location.local_disk && !request.host.empty() &&
      !live().written_here()) {
    const bool cut = done < text.size() && text.size() - pending_.size() >= kLeastCopiedBytes;
    LookForWriter(*times.arrival_ns, last_ns, cut);
  }
  NoteGrowth(text.substr(done), stamp.modified_ns);
}

// A copy in progress grows too. But its stamps do not keep pace with the clock, in any zone, and it
// grows by blocks that are `cut` in the middle of a record.
void LiveSource::LookForWriter(int64_t arrival_ns, int64_t last_ns_before, bool cut) {
  const int64_t last_ns = extent().last_ns;
  const bool stamped = last_ns != last_ns_before && last_ns >= kFirstPlausibleDateNs;
  bool like_a_copy = cut && (!stamped || info_.clock != Clock::kWall);
  if (stamped) {
    const absl::Duration lag = absl::Nanoseconds(arrival_ns - last_ns);
    if (!appends_.lag) appends_.lag = lag;
    like_a_copy |= absl::AbsDuration(lag - *appends_.lag) > kMinTrial || !AsZoneOffset(lag);
  }
  if (like_a_copy) {
    appends_ = {};
    return;
  }
  if (++appends_.count == 1) appends_.first_arrival_ns = arrival_ns;
  if (appends_.count >= kMinTrialAppends &&
      absl::Nanoseconds(arrival_ns - appends_.first_arrival_ns) >= kMinTrial) {
    mutable_state().mutable_live()->set_written_here(true);
    reading_->published_layout.reset();
  }
}

void LiveSource::EndFile() {
  reading_->reader->EndFile(pending_, {.modified_ns = info_.modified_ns}, reading_->events);
  NoteGrowth("", info_.modified_ns);
}

void LiveSource::NoteGrowth(absl::string_view pending, int64_t modified_ns) {
  const LiveReader& reader = *reading_->reader;
  pending_.assign(pending.data(), pending.size());
  unsaved_ = true;
  stored::LiveState& live = *state_.mutable_live();
  live.set_pending_bytes(pending.size());
  live.set_recognised(reader.recognised());
  live.set_holds_back_events(reader.holds_back_events());
  if (!misread() && restarts_left_ > 0) start_over_with_ = reader.StateToStartOverWith();
  info_.modified_ns = std::max(info_.modified_ns, modified_ns);
  grew_at_ = followed_ ? SteadyNow() : WrittenAt(info_.modified_ns);
  if (std::exchange(provisional_, nullptr)) reading_->published_layout.reset();
  provisional_recognised_ = false;
}

bool LiveSource::Unfinished() const { return !pending_.empty() || live().holds_back_events(); }

absl::Status LiveSource::End(const ReadRequest& request) {
  if (!Unfinished() || !IsCurrent(request)) return absl::OkStatus();
  RETURN_IF_ERROR(Resume(request));
  EndFile();
  return absl::OkStatus();
}

void LiveSource::Restart(const ReadRequest& request, Ids ids) {
  stored::LiveState fresh;
  fresh.set_format(live().format());
  fresh.set_version(format().version(request.reader));
  fresh.set_other_writer(live().other_writer());
  fresh.set_written_here(live().written_here());
  if (misread() && IsCurrent(request)) fresh.set_reader(*start_over_with_);
  restarts_left_ -= misread() ? 1 : 0;
  start_over_with_.reset();
  info_ = {.id = info_.id,
           .generation = info_.generation + (ids == Ids::kChange ? 1 : 0),
           .format = SourceFormat::kLog,
           .modified_ns = info_.modified_ns,
           .arrived_ns = info_.arrived_ns};
  state_.clear_parts();
  *state_.mutable_live() = std::move(fresh);
  pending_.clear();
  reading_ = nullptr;
  open_ = provisional_ = nullptr;
  followed_ = provisional_recognised_ = false;
  Describe(request);
  Send({.layout = std::make_shared<Layout>(), .replace = true}, /*checkpoint=*/true);
}

void LiveSource::DeclineRestart() {
  start_over_with_.reset();
  restarts_left_ = 0;
}

void LiveSource::AdoptSettings(const ReadRequest& request) {
  if (!format().state_outlasts_settings || IsCurrent(request)) return;
  Suspend();
  if (live().reader().empty() || !OpenReader(request, live().reader()).ok()) return;
  mutable_state().mutable_live()->set_version(format().version(request.reader));
}

std::unique_ptr<LiveSource> LiveSource::SplitOff(const ReadRequest& request, int first, int count) {
  auto heir = std::make_unique<LiveSource>(registry_, request, format(), request.family.path);
  heir->info_.modified_ns = info_.modified_ns;
  stored::ResumeState& to = heir->mutable_state();
  stored::ResumeState& from = mutable_state();
  for (int i = first; i < first + count; ++i) *to.add_parts() = from.parts(i);
  if (first + count == from.parts_size()) {
    heir->pending_.swap(pending_);
    to.mutable_live()->set_pending_bytes(live().pending_bytes());
    from.mutable_live()->clear_pending_bytes();
  }
  from.mutable_parts()->DeleteSubrange(first, count);
  from.mutable_live()->set_incomplete(true);
  to.mutable_live()->set_incomplete(true);
  return heir;
}

void LiveSource::SetBacklog(uint64_t unread_bytes, uint64_t total_bytes, bool loading) {
  info_.bytes_total = total_bytes;
  info_.bytes_read = total_bytes - unread_bytes;
  loading_ = loading;
}

void LiveSource::Publish(const ReadRequest& request, TaskRun& run) {
  const SourceInfo before = info_;
  Describe(request);
  SourceUpdate update;
  if (reading_) {
    const LiveReader& reader = *reading_->reader;
    const uint64_t version = reader.layout_version();
    if (std::exchange(reading_->published_layout, version) != version) {
      update.layout = Locate(request, reader.layout());
    }
    if (!provisional_) {
      reader.Describe(info_);
      info_.extent = reading_->events.extent();
    }
  }
  if (run.awaited() || quiet() >= request.provisional_after) {
    ShowUnfinishedRecord(request, update);
  }
  SetState(request);
  unsaved_ |= info_ != before;
  urgent_ |= info_.state != before.state || info_.run != before.run || info_.path != before.path;

  Send(std::move(update),
       unsaved_ && ((run.awaited() && !loading_) || CheckpointDue() <= SteadyNow()));
  followed_ |= !loading_ && !state_.parts().empty();
  AskForRun(request, run);
}

void LiveSource::Describe(const ReadRequest& request) {
  request.Describe(state_);
  // Its rotations do not change a log's path, but one that was gzipped as a whole has moved.
  absl::string_view path = request.family.path;
  if (!state_.parts().empty()) {
    const stored::Part& last = *state_.parts().rbegin();
    if (live().other_writer() || WithoutGzipSuffix(last.path()) == path) path = last.path();
    info_.shared_key = request.SharedKey(last.inode(), last.first_line().hash());
  } else if (live().other_writer() && !info_.path.empty()) {
    return;
  }
  request.Describe(path, info_);
}

std::shared_ptr<const Layout> LiveSource::Locate(const ReadRequest& request, Layout layout) const {
  for (Process& process : layout.processes) {
    // A launcher that labels lines gathers them from other nodes.
    const bool labelled =
        format().is_text && (!process.name.empty() || process.rank || process.local_rank);
    if (live().written_here() && process.host.empty() && !labelled) process.host = request.host;
  }
  return WithPathHints(std::move(layout), info_.path);
}

// Reads the record with a copy of the reader, which the rest of the record will never know of.
void LiveSource::ShowUnfinishedRecord(const ReadRequest& request, SourceUpdate& update) {
  if (provisional_ || loading_ || !Unfinished() || !IsCurrent(request) || !Resume(request).ok()) {
    return;
  }
  const auto copy = OpenReader(request, reading_->reader->Save());
  if (!copy.ok()) return;
  LiveReader& reader = **copy;
  stored::LiveState lanes;
  reading_->events.Save(lanes);
  LiveEvents events(lanes, reading_->events.open());
  reader.EndFile(pending_, {.modified_ns = info_.modified_ns}, events);
  provisional_ = events.TakeAll();
  provisional_recognised_ = reader.recognised();
  update.layout = Locate(request, reader.layout());
  reading_->published_layout = reading_->reader->layout_version();
  SourceInfo described;
  reader.Describe(described);
  info_.reader = described.reader;
  info_.extent = events.extent();
}

void LiveSource::SetState(const ReadRequest& request) {
  const auto set = [this](SourceState state, std::string message) {
    info_.state = state;
    info_.message = std::move(message);
  };
  if (IsTakenForData(request)) {
    return set(SourceState::kSkipped,
               absl::StrCat("no rule matches its first ", kGiveUpAfterBytes >> 20,
                            " MiB, so it is taken for data; name it to read it all"));
  }
  if (loading_) return set(SourceState::kLoading, "");
  if (!live().recognised() && !provisional_recognised_ && !live().incomplete()) {
    return set(ShouldHaveEvents(request) ? SourceState::kRefused : SourceState::kSkipped,
               "it is not a trace, and no rule matches any of its lines; `tracectl rules test "
               "[--rules FILE] LOG` shows what they look like. Text that is not UTF-8 must be "
               "converted first, as with `iconv -f GB18030 -t UTF-8`");
  }
  if (!damage_.empty()) return set(SourceState::kPartial, damage_);
  const bool over = request.once() || live().ended() || quiet() >= request.complete_after;
  const auto first = registry_->FindLookalike(info_, state_);
  set(over ? SourceState::kComplete : SourceState::kLive,
      !first || first->family == request.family
          ? ""
          : absl::StrCat(
                "it begins as ", first->shown_path,
                " does, and both are read; if one is a copy, leave it out with --exclude"));
}

// After a crash, the file gives again what no checkpoint holds. So one can wait until it writes
// little beside what was read, or until the daemon's allowance pays for it.
SteadyTime LiveSource::CheckpointDue() {
  if (urgent_ || unsaved_bytes_ >= 2 * checkpoint_bytes_) return earliest_checkpoint_;
  if (!booked_checkpoint_) {
    booked_checkpoint_ = registry_->pacing().BookCheckpoint(checkpoint_bytes_, SteadyNow());
  }
  return std::max(earliest_checkpoint_, *booked_checkpoint_);
}

void LiveSource::Send(SourceUpdate update, bool checkpoint) {
  if (reading_) {
    update.added = reading_->events.TakeFinished();
    open_ = reading_->events.open();
  }
  update.info = info_;
  update.open = open_;
  update.provisional = provisional_;
  if (!checkpoint) return registry_->store().Update(std::move(update));
  if (update.added) {  // So that they are stored in one segment with those before them.
    registry_->store().Update(update);
    update.added = nullptr;
  }
  const SteadyTime began = SteadyNow();
  if (reading_) {
    state_.mutable_live()->set_reader(reading_->reader->Save());
    reading_->events.Save(*state_.mutable_live());
  }
  checkpoint_bytes_ = kLeastCheckpointBytes + live().reader().size() +
                      (reading_ ? reading_->reader->layout().tracks.size() : live().tracks_size()) *
                          kCheckpointBytesPerTrack;
  registry_->Checkpoint(std::move(update), state_);
  // Saving many open slices takes a while, and must leave most of the time for reading.
  const SteadyTime now = SteadyNow();
  earliest_checkpoint_ =
      now + std::clamp(10 * (now - began), absl::Milliseconds(250), absl::Seconds(2));
  unsaved_ = urgent_ = false;
  unsaved_bytes_ = 0;
  if (booked_checkpoint_ <= now) booked_checkpoint_.reset();
}

void LiveSource::AskForRun(const ReadRequest& request, TaskRun& run) {
  const absl::Duration silence = quiet();
  const bool is_live = info_.state == SourceState::kLive;
  const bool arriving = is_live && seen_growing_;
  if (reading_) {
    const bool busy = arriving && silence < kKeepReaderFor;
    reading_->SetRest(busy ? LivePacing::RestFor(reading_->reader->layout().tracks.size())
                           : absl::ZeroDuration());
  }
  if (unsaved_) {
    run.PollWithin(CheckpointDue() - SteadyNow());
  } else if (!loading_ && (request.once() || !arriving || silence >= kKeepReaderFor)) {
    reading_ = nullptr;
  }
  if (request.once()) return;
  if (reading_) run.PollWithin(kKeepReaderFor);
  if (is_live) run.PollWithin(request.complete_after - silence);
  if (!provisional_ && Unfinished() && silence < request.provisional_after) {
    run.PollWithin(request.provisional_after - silence);
  }
  if (!is_live || request.location.notified) return;
  // One that has never been seen to grow is soon left to the sweeps.
  run.PollWithin(
      std::max(kShortestPoll, arriving ? std::min(silence / 10, absl::Seconds(2)) : silence));
}

void LiveSource::Close() {
  if (info_.state == SourceState::kLive) {
    info_.state = SourceState::kComplete;
  } else if (info_.state == SourceState::kLoading) {
    info_.state = SourceState::kPartial;
    info_.message = "its file or its watch went before all of it was read";
  } else {
    return;
  }
  unsaved_ = true;
}

void LiveSource::ForgetReader() {
  reading_ = nullptr;
  if (IsEmpty()) return;
  mutable_state().mutable_live()->clear_reader();
  state_.mutable_live()->set_version("forgotten");
}

void LiveSource::Suspend() {
  if (unsaved_) Send({}, /*checkpoint=*/true);
  reading_ = nullptr;
}

}  // namespace tracectl
