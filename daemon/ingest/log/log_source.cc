#include "daemon/ingest/log/log_source.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "daemon/formats/log/log_parser.h"
#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/log/log_events.h"
#include "daemon/ingest/log/log_settings.h"
#include "daemon/ingest/log/part_matching.h"
#include "daemon/ingest/log/part_reader.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr size_t kMaxUnpublishedBytes = 16 << 20;
constexpr absl::Duration kKeepParserFor = absl::Seconds(30);
// Text in a run's directory may be a data set, and reading all of that would take minutes.
constexpr uint64_t kGiveUpAfterBytes = 16 << 20;

// Goes by the whole lines at the two ends of what has been read.
bool ShowsOtherEncoding(const stored::ResumeState& state) {
  return std::ranges::any_of(state.parts(), [](const stored::Part& part) {
    const absl::string_view head = part.head();
    const absl::string_view tail = part.tail();
    const absl::string_view last_lines = tail.substr(std::min(tail.find('\n'), tail.size()));
    const std::string lines = absl::StrCat(head.substr(0, head.rfind('\n') + 1),
                                           last_lines.substr(0, last_lines.rfind('\n') + 1));
    return ToValidUtf8(lines) != lines;
  });
}

std::string WhyNothingMatches(const stored::ResumeState& state) {
  if (ShowsOtherEncoding(state)) {
    return "no rule matches any of its lines, and it is not UTF-8; convert it, as with `iconv -f "
           "GB18030 -t UTF-8`";
  }
  return "it is not a trace, and no rule matches any of its lines; `tracectl rules test [--rules "
         "FILE] LOG` shows what they look like";
}

}  // namespace

struct LogSource::Reading {
  LogParser parser;
  LogEvents events;
  std::optional<uint64_t> published_layout;
};

LogSource::LogSource(ResumedSource resumed)
    : info_(std::move(resumed.update.info)),
      state_(std::move(resumed.state)),
      open_(std::move(resumed.update.open)),
      damage_(info_.state == SourceState::kPartial ? info_.message : "") {
  pace_.NoteOldText(info_.modified_ns);
}

LogSource::~LogSource() = default;

std::unique_ptr<LogSource> LogSource::Make(const Visit& visit, uint64_t sequence) {
  ResumedSource fresh;
  fresh.update.info = {.id = visit.context.registry().NewId(visit.family.path),
                       .generation = 1,
                       .format = SourceFormat::kLog};
  fresh.state.set_sequence(sequence);
  fresh.state.mutable_log()->set_settings(LogSettingsOf(visit));
  visit.Describe(fresh.state);
  return std::make_unique<LogSource>(std::move(fresh));
}

stored::ResumeState& LogSource::mutable_state() {
  unsaved_ = true;
  return state_;
}

Extent LogSource::extent() const { return reading_ ? reading_->events.extent() : info_.extent; }

bool LogSource::Barren() const {
  return !state_.log().matched() && !state_.log().incomplete() && info_.extent.empty();
}

bool LogSource::IsCurrent(const Visit& visit) const {
  return state_.log().settings() == LogSettingsOf(visit);
}

bool LogSource::HasRead(const TextFile& file) const {
  return std::ranges::any_of(state_.parts(), [&](auto& part) { return Unchanged(file, part); });
}

absl::Status LogSource::MovePart(const Visit& visit, int index, const TextFile& file, bool cut) {
  stored::Part& part = *state_.mutable_parts(index);
  if (cut) {
    ASSIGN_OR_RETURN(const uint64_t length, file.length());
    const size_t size = std::min<uint64_t>(length - part.start(), kWindowBytes);
    ASSIGN_OR_RETURN(*part.mutable_tail(), file.Read(length - size, size));
    part.mutable_head()->resize(size);
    part.set_offset(length);
    mutable_state().mutable_log()->set_incomplete(true);
  }
  const std::string path = visit.RealPath(file.name());
  unsaved_ |= part.path() != path || part.inode() != file.stamp().inode;
  part.set_path(path);
  part.set_inode(file.stamp().inode);
  return absl::OkStatus();
}

absl::Status LogSource::Resume(const Visit& visit) {
  if (reading_) return absl::OkStatus();
  const std::string& saved = state_.log().parser();
  absl::StatusOr<LogParser> parser = saved.empty()
                                         ? LogParser(visit.settings.rules())
                                         : LogParser::Restore(visit.settings.rules(), saved);
  if (!parser.ok()) {
    mutable_state().mutable_log()->clear_settings();  // As if the rules had changed.
    return absl::AbortedError(parser.status().message());
  }
  reading_ = std::make_unique<Reading>(*std::move(parser), LogEvents(state_.log(), open_));
  return absl::OkStatus();
}

absl::Status LogSource::ReadNew(Visit& visit, const TextFile& file) {
  ASSIGN_OR_RETURN(const TextFile::Head head, file.head());
  RETURN_IF_ERROR(Resume(visit));
  const bool starts_in_line =
      !state_.log().unfinished_line().empty() &&
      (state_.parts().empty() || ContinuesLine(head.text, *state_.parts().rbegin()));
  if (!state_.parts().empty() && !starts_in_line) FinishLine(visit);
  stored::Part& part = *mutable_state().add_parts();
  part.set_path(visit.RealPath(file.name()));
  part.set_inode(file.stamp().inode);
  part.set_start(head.start);
  part.set_offset(head.start);
  part.set_head(head.text);
  part.set_starts_in_line(starts_in_line);
  absl::Status status = Read(visit, state_.parts_size() - 1, file);
  if (part.offset() == part.start()) state_.mutable_parts()->RemoveLast();
  pace_.HurryCheckpoint();  // Only then can a copy of the file be known for one.
  return status;
}

absl::Status LogSource::Read(Visit& visit, int index, const TextFile& file) {
  stored::Part& part = *state_.mutable_parts(index);
  ASSIGN_OR_RETURN(PartReader reader, PartReader::Open(file, &part));
  return ReadToEnd(visit, reader, part, index == state_.parts_size() - 1);
}

absl::Status LogSource::ReadToEnd(Visit& visit, PartReader& reader, const stored::Part& part,
                                  bool is_last) {
  const bool may_give_up = !visit.place.origin.named && !IsNamedLikeLog(visit.base());
  const bool is_base = SplitPath(part.path()).second == visit.base();
  while (!reader.at_end()) {
    RETURN_IF_ERROR(visit.Check());
    const size_t prefix = is_last ? state_.log().unfinished_line().size() : 0;
    const uint64_t file_offset = reader.file_offset();
    ASSIGN_OR_RETURN(absl::string_view text,
                     reader.Read(absl::string_view(state_.log().unfinished_line().data(), prefix)));
    const absl::string_view fetched = text.substr(prefix);
    size_t usable =
        is_base ? hole_.ReadyBytes(visit, fetched, part.offset(), reader.stamp()) : fetched.size();
    const bool held_back = usable < fetched.size();
    // A writer may go on with a rotated file for a while. Only its whole lines can be fitted in.
    if (!is_last) usable = fetched.substr(0, usable).rfind('\n') + 1;
    if (usable > 0) {
      RETURN_IF_ERROR(Resume(visit));
      Feed(visit, text.substr(0, prefix + usable), reader.stamp(), is_last);
      reader.Advance(fetched.substr(0, usable));
      info_.bytes_read += reader.file_offset() - file_offset;
      info_.bytes_total = std::max(info_.bytes_total, info_.bytes_read);
    }
    if (usable < fetched.size() && (held_back || !reader.at_end())) {
      if (!held_back && usable > 0) visit.PollWithin(absl::ZeroDuration());
      return absl::OkStatus();
    }
    if (may_give_up && !state_.log().matched() && part.offset() >= kGiveUpAfterBytes) {
      info_.state = SourceState::kSkipped;
      return absl::OkStatus();
    }
    if (!reader.at_end() &&
        (reading_->events.finished_bytes() > kMaxUnpublishedBytes || pace_.checkpoint_due())) {
      // The rest of the file was there already, so it must not pass for lines that just arrived.
      const bool followed = followed_;
      Publish(visit);
      followed_ = followed;
    }
  }
  unsaved_ |=
      part.size() != reader.stamp().size || part.modified_ns() != reader.stamp().modified_ns;
  reader.Finish();
  const absl::Status damage = reader.damage();
  damage_ = damage.ok() ? ""
                        : absl::StrCat("byte ", part.offset(), ": ", damage.message(),
                                       "; the lines before it were read");
  return absl::OkStatus();
}

void LogSource::Feed(const Visit& visit, absl::string_view text, const FileStamp& stamp,
                     bool is_last) {
  LogContext context = LogContextOf(visit, stamp);
  const bool arriving = followed_ && !loading_;
  seen_growing_ |= arriving;
  if (arriving) context.arrival_ns = absl::GetCurrentTimeNanos();
  const uint64_t changes = reading_->events.changes();
  const size_t done = reading_->parser.Feed(text, context, reading_->events);
  if (arriving && reading_->events.changes() != changes) info_.arrived_ns = *context.arrival_ns;

  stored::LogState& log = *mutable_state().mutable_log();
  if (is_last) log.mutable_unfinished_line()->assign(text.data() + done, text.size() - done);
  NoteGrowth(stamp);
}

bool LogSource::Unfinished() const {
  return !state_.log().unfinished_line().empty() || state_.log().holds_back_events();
}

void LogSource::NoteGrowth(const FileStamp& stamp) {
  state_.mutable_log()->set_matched(reading_->parser.matched());
  state_.mutable_log()->set_holds_back_events(reading_->parser.holds_back_events());
  info_.modified_ns = std::max(info_.modified_ns, stamp.modified_ns);
  followed_ ? pace_.NoteNewText() : pace_.NoteOldText(info_.modified_ns);
  if (std::exchange(provisional_, nullptr)) reading_->published_layout.reset();
  provisional_matched_ = false;
}

void LogSource::FinishLine(const Visit& visit) {
  const FileStamp stamp{.modified_ns = info_.modified_ns};
  stored::LogState& log = *mutable_state().mutable_log();
  reading_->parser.FeedLast(log.unfinished_line(), LogContextOf(visit, stamp), reading_->events);
  log.clear_unfinished_line();
  NoteGrowth(stamp);
}

absl::Status LogSource::End(Visit& visit) {
  if (!Unfinished() || !IsCurrent(visit)) return absl::OkStatus();
  RETURN_IF_ERROR(Resume(visit));
  FinishLine(visit);
  return absl::OkStatus();
}

void LogSource::Restart(Visit& visit) {
  const std::string settings = LogSettingsOf(visit);
  info_ = {.id = info_.id,
           .generation = info_.generation + (settings == state_.log().settings() ? 0 : 1),
           .format = SourceFormat::kLog,
           .modified_ns = info_.modified_ns,
           .arrived_ns = info_.arrived_ns};
  state_.clear_parts();
  state_.clear_log();
  state_.mutable_log()->set_settings(settings);
  reading_ = nullptr;
  open_ = provisional_ = nullptr;
  followed_ = provisional_matched_ = false;
  Describe(visit);
  Send(visit.context, {.layout = std::make_shared<Layout>(), .replace = true}, /*checkpoint=*/true);
}

void LogSource::SetBacklog(uint64_t unread_bytes, uint64_t total_bytes, bool loading) {
  info_.bytes_total = total_bytes;
  info_.bytes_read = total_bytes - unread_bytes;
  loading_ = loading;
}

void LogSource::Publish(Visit& visit) {
  const SourceInfo before = info_;
  Describe(visit);
  SourceUpdate update;
  if (reading_) {
    const LogParser& parser = reading_->parser;
    if (std::exchange(reading_->published_layout, parser.layout_version()) !=
        parser.layout_version()) {
      update.layout = visit.Locate(parser.layout(), info_.path);
    }
    if (!provisional_) {
      info_.reader = parser.reader();
      info_.clock = parser.clock();
      info_.extent = reading_->events.extent();
      info_.diagnostics = parser.diagnostics();
    }
  }
  ShowUnfinishedLine(visit, update);
  Judge(visit, state_.log().matched() || provisional_matched_);
  unsaved_ |= info_ != before;

  const bool due = (visit.turn.urgent() && !loading_) || pace_.checkpoint_due();
  Send(visit.context, std::move(update), unsaved_ && due);
  followed_ |= !loading_ && !state_.parts().empty();
  AskForVisit(visit);
}

void LogSource::Describe(const Visit& visit) {
  // Its rotations do not change a log's path, but one that was gzipped as a whole has moved.
  absl::string_view name = visit.base();
  if (!state_.parts().empty()) {
    const stored::Part& last = *state_.parts().rbegin();
    const absl::string_view last_name = SplitPath(last.path()).second;
    if (WithoutGzipSuffix(last_name) == name) name = last_name;
    info_.shared_key = visit.SharedKey(last);
  }
  visit.Describe(name, info_);
  visit.Describe(state_);
}

// Reads the line with a copy of the parser, which the rest of the line will never know of.
void LogSource::ShowUnfinishedLine(const Visit& visit, SourceUpdate& update) {
  const bool quiet = pace_.quiet() >= visit.context.options().provisional_after;
  if (provisional_ || loading_ || !Unfinished() || !(quiet || visit.turn.urgent()) ||
      !IsCurrent(visit) || !Resume(visit).ok()) {
    return;
  }
  stored::LogState lanes;
  reading_->events.Save(lanes);
  LogEvents events(lanes, reading_->events.open());
  LogParser parser = reading_->parser;
  parser.FeedLast(state_.log().unfinished_line(),
                  LogContextOf(visit, {.modified_ns = info_.modified_ns}), events);
  provisional_ = events.TakeAll();
  provisional_matched_ = parser.matched();
  update.layout = visit.Locate(parser.layout(), info_.path);
  reading_->published_layout = reading_->parser.layout_version();
  info_.reader = parser.reader();
  info_.extent = events.extent();
}

void LogSource::Judge(const Visit& visit, bool matched) {
  const auto set = [this](SourceState state, std::string message = "") {
    info_.state = state;
    info_.message = std::move(message);
  };
  const bool quiet = pace_.quiet() >= visit.context.options().complete_after;
  if (given_up()) {
    set(SourceState::kSkipped,
        absl::StrCat("no rule matches its first ", kGiveUpAfterBytes >> 20,
                     " MiB, so it is taken for data; name it to read it all"));
  } else if (loading_) {
    set(SourceState::kLoading);
  } else if (!matched && !state_.log().incomplete()) {
    set(SourceState::kRefused, WhyNothingMatches(state_));
  } else if (!damage_.empty()) {
    set(SourceState::kPartial, damage_);
  } else {
    set(visit.once() || state_.log().ended() || quiet ? SourceState::kComplete
                                                      : SourceState::kLive);
  }
}

void LogSource::Send(IngestContext& context, SourceUpdate update, bool checkpoint) {
  if (reading_) {
    update.added = reading_->events.TakeFinished();
    open_ = reading_->events.open();
  }
  update.info = info_;
  update.open = open_;
  update.provisional = provisional_;
  if (!checkpoint) return context.store().Update(std::move(update));
  const SteadyTime began = SteadyNow();
  if (reading_) {
    state_.mutable_log()->set_parser(reading_->parser.Save());
    reading_->events.Save(*state_.mutable_log());
  }
  context.registry().Checkpoint(std::move(update), state_);
  pace_.NoteCheckpoint(SteadyNow() - began);
  unsaved_ = false;
}

void LogSource::AskForVisit(Visit& visit) {
  const IngestOptions& options = visit.context.options();
  const absl::Duration quiet = pace_.quiet();
  const bool live = info_.state == SourceState::kLive;
  const bool arriving = live && seen_growing_;
  if (unsaved_) {
    visit.PollWithin(pace_.until_checkpoint());
  } else if (!loading_ && (visit.once() || !arriving || quiet >= kKeepParserFor)) {
    reading_ = nullptr;
  }
  if (visit.once()) return;
  if (reading_) visit.PollWithin(kKeepParserFor);
  if (live) visit.PollWithin(options.complete_after - quiet);
  if (!provisional_ && Unfinished() && quiet < options.provisional_after) {
    visit.PollWithin(options.provisional_after - quiet);
  }
  if (live && !visit.place.notified) visit.PollWithin(pace_.PollInterval(arriving));
}

void LogSource::Suspend(IngestContext& context, bool watched) {
  if (!watched && (info_.state == SourceState::kLive || info_.state == SourceState::kLoading)) {
    const bool whole = info_.state == SourceState::kLive;
    info_.state = whole ? SourceState::kComplete : SourceState::kPartial;
    if (!whole) info_.message = "its file or its watch went before all of it was read";
    unsaved_ = true;
  }
  if (unsaved_) Send(context, {}, /*checkpoint=*/true);
  reading_ = nullptr;
}

}  // namespace tracectl
