#include "daemon/ingest/sources/live_family.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "daemon/ingest/rotation/file_facts.h"
#include "daemon/ingest/rotation/fingerprint.h"
#include "daemon/ingest/sources/live_events.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// More than this takes a few milliseconds, and waits its turn apart from the live logs.
constexpr uint64_t kMaxLightBytes = 2 << 20;
// A part that is gone may come back with its directory.
constexpr int kMaxLostParts = 16;
// A file that never holds still must not keep a thread.
constexpr int kMaxLooks = 100;
// How much of each end of a file is read to tell when it was written.
constexpr uint64_t kSampledBytes = 256 << 10;

// Notes when events end, which is when their lines were written.
class TimeSpanSink final : public LogSink {
 public:
  void Add(const Event& event) override {
    const int64_t end_ns = event.start_ns + std::max<int64_t>(event.dur_ns, 0);
    if (end_ns >= kFirstPlausibleDateNs) span.Include({end_ns, end_ns});
  }
  void Close(const Event& slice) override { Add(slice); }
  void Abandon(const EventKey& /*slice*/) override {}

  Extent span;
};

// Empty unless the events near the ends of the file are on the wall clock.
absl::StatusOr<Extent> TimeSpanOf(const KnownFile& known, const ReaderSettings& settings) {
  const InputFile& file = known.file;
  const WriteTimes times{.modified_ns = file.stamp().modified_ns};
  ASSIGN_OR_RETURN(const std::unique_ptr<LiveReader> reader, known.kind.format->open(settings, ""));
  ASSIGN_OR_RETURN(const InputFile::Window head, file.head());
  ASSIGN_OR_RETURN(std::string text, file.Read(head.start, kSampledBytes));
  TimeSpanSink sink;
  reader->Consume(text, times, sink);
  if (known.kind.format->is_text && !file.gzipped() && text.size() == kSampledBytes) {
    const uint64_t end = std::max(head.start + 2 * kSampledBytes, file.stamp().size);
    ASSIGN_OR_RETURN(text, file.Read(end - kSampledBytes, kSampledBytes));
    reader->Consume(absl::string_view(text).substr(text.find('\n') + 1), times, sink);
  }
  SourceInfo info;
  reader->Describe(info);
  return info.clock == Clock::kWall ? sink.span : Extent();
}

uint64_t UnreadBytes(const InputFile& file, const stored::Part& part) {
  if (Unchanged(file, part)) return 0;
  const uint64_t size = file.stamp().size;
  return file.gzipped() ? size : size - std::min(size, part.offset());
}

const stored::Part& LastPart(const LiveSource& source) { return *source.state().parts().rbegin(); }

}  // namespace

void LiveFamily::Add(std::unique_ptr<LiveSource> source) {
  sources_.push_back(std::move(source));
  Sort();
}

void LiveFamily::Sort() {
  std::ranges::stable_sort(sources_, {}, [](const auto& source) {
    const stored::LiveState& live = source->live();
    return std::tuple(!live.other_writer(), source->state().sequence(), !live.ended());
  });
}

LiveSource* LiveFamily::current() const {
  return sources_.empty() || sources_.back()->live().other_writer() ? nullptr
                                                                    : sources_.back().get();
}

LiveSource& LiveFamily::Start(const ReadRequest& request, const LiveFormat& format,
                              absl::string_view path, bool other_writer) {
  auto source = std::make_unique<LiveSource>(registry_, request, format, path);
  LiveSource& started = *source;
  started.mutable_state().mutable_live()->set_other_writer(other_writer);
  if (current() != nullptr) started.mutable_state().set_sequence(current()->state().sequence() + 1);
  Add(std::move(source));
  return started;
}

void LiveFamily::Unload() {
  for (const auto& source : sources_) source->Suspend();
  sources_.clear();
  followed_.clear();
}

bool LiveFamily::ReadOn(const ReadRequest& request, TaskRun& run) {
  if (followed_.empty()) return false;
  for (LiveSource* source : followed_) {
    const stored::Part& part = LastPart(*source);
    const absl::StatusOr<FileStamp> stamp = StampOf(part.path());
    if (!stamp.ok() || stamp->inode != part.inode()) return false;
    const InputFile file(part.path(), *stamp, /*gzipped=*/false);
    const bool idle = source != current() && Unchanged(file, part);
    if (UnreadBytes(file, part) > kMaxLightBytes ||
        (!idle && !source->ReadOn(request, run, file).ok()) || source->misread() ||
        source->IsTakenForData(request)) {
      return false;
    }
    source->Publish(request, run);
  }
  // One whose file has gone may still wait for its checkpoint.
  for (const auto& source : sources_) {
    if (source->unsaved() && std::ranges::count(followed_, source.get()) == 0) {
      source->Publish(request, run);
    }
  }
  return true;
}

absl::Status LiveFamily::Survey(const ReadRequest& request, TaskRun& run, Lister list,
                                Adopter adopt) {
  followed_.clear();
  absl::Status status;
  for (int looks = 0; looks < kMaxLooks; ++looks) {
    if (looks < 2) unconfirmed_.clear();  // The first look is not at a new listing.
    Search search = newest_is_lost_ ? Search::kNeighbours : Search::kDirectories;
    if (looks == 0) search = Search::kKnownFiles;
    const absl::StatusOr<Files> files = list(search);
    const auto progress = files.ok() ? Step(request, run, *files, adopt) : files.status();
    status = progress.status();
    if (progress.ok() ? *progress == Progress::kDone : !absl::IsAborted(status)) break;
    if (looks + 1 == kMaxLooks) run.PollWithin(absl::Milliseconds(10));
  }
  for (const auto& source : sources_) {
    if (status.ok() && !run.again) source->CaughtUp();
    source->Publish(request, run);
  }
  return absl::IsAborted(status) ? absl::OkStatus() : status;
}

absl::StatusOr<LiveFamily::Progress> LiveFamily::Step(const ReadRequest& request, TaskRun& run,
                                                      const Files& files, Adopter adopt) {
  RETURN_IF_ERROR(run.cancellation.Check());
  // Even to recognise a gzipped file takes inflating it.
  const bool must_inflate = std::ranges::any_of(files, [&](const KnownFile* known) {
    const auto has_read = [&](const stored::Part& part) { return Unchanged(known->file, part); };
    return known->file.gzipped() && known->file.EstimatedLength() > kMaxLightBytes &&
           std::ranges::none_of(sources_, [&](const auto& source) {
             return std::ranges::any_of(source->state().parts(), has_read);
           });
  });
  if (must_inflate && !sources_.empty() && !run.MayDo(Workload::kBulkLog)) return Progress::kDone;

  ASSIGN_OR_RETURN(const Look look, Plan(request, files));
  ASSIGN_OR_RETURN(Progress progress, AdoptMovedFile(look, adopt));
  if (progress == Progress::kDone) progress = RestartOutdated(request, look);
  if (progress == Progress::kLookAgain) return progress;
  if (current() == nullptr && !look.next_files.empty()) {
    Start(request, *look.next_files[0]->kind.format, request.family.path, false);
  }
  if (ShowBacklog(request, run, look) > kMaxLightBytes && !run.MayDo(Workload::kBulkLog)) {
    return Progress::kDone;
  }
  for (const Placed& placed : look.placed) {
    ASSIGN_OR_RETURN(progress, ReadGrowth(request, run, placed));
    if (progress == Progress::kLookAgain) return progress;
  }
  if (look.next_files.empty() && look.other_writers.empty()) return Settle(request, look);
  return ReadNewFiles(request, run, look);
}

absl::StatusOr<LiveFamily::Look> LiveFamily::Plan(const ReadRequest& request, const Files& files) {
  ReadHistory history;
  std::vector<const stored::Part*> parts;
  for (const auto& source : sources_) {
    for (const stored::Part& part : source->state().parts()) {
      parts.push_back(&part);
      history.parts.push_back({part.inode(), &part == &LastPart(*source)});
    }
  }
  if (current() != nullptr && !current()->state().parts().empty()) {
    history.has_newest = true;
    history.ends_in_line = current()->live().pending_bytes() > 0;
    history.last_event_ns = current()->extent().last_ns;
  }
  std::vector<const InputFile*> inputs;
  for (const KnownFile* known : files) inputs.push_back(&known->file);
  ASSIGN_OR_RETURN(const std::vector<FileFacts> facts,
                   GatherFacts(request.family.path, parts, inputs, [&](size_t file) {
                     return TimeSpanOf(*files[file], request.reader);
                   }));
  const ReadPlan plan = PlanReads(history, facts);
  newest_is_lost_ = history.has_newest && !plan.continues;

  Look look{.continues = plan.continues, .should_wait = plan.should_wait};
  for (const size_t file : plan.next_files) look.next_files.push_back(files[file]);
  for (const size_t file : plan.other_writers) look.other_writers.push_back(files[file]);
  for (size_t part = 0; const auto& source : sources_) {
    Placed& placed = look.placed.emplace_back(source.get());
    for (int index = 0; index < source->state().parts_size(); ++index, ++part) {
      const std::optional<size_t> holder = plan.holders[part];
      placed.files.push_back(holder ? inputs[*holder] : nullptr);
      if (!holder) {
        if (history.parts[part].ends_source) source->SaveSoon();
        continue;
      }
      const InputFile& file = *placed.last();
      if (plan.newest_is_cut && part + 1 == parts.size()) {
        RETURN_IF_ERROR(source->CutPart(index, file));
      }
      source->MovePart(index, file);
      if (history.parts[part].ends_source || Unchanged(file, *parts[part])) continue;
      if (facts[*holder].to_part[part] == Likeness::kLonger) {
        placed.overtaken = index;
      } else {
        NoteReadToEnd(file.stamp(), *source->mutable_state().mutable_parts(index));
      }
    }
    RETURN_IF_ERROR(source->RecoverPending(placed.files));
  }
  return look;
}

absl::StatusOr<LiveFamily::Progress> LiveFamily::AdoptMovedFile(const Look& look, Adopter adopt) {
  for (const Files* files : {&look.next_files, &look.other_writers}) {
    for (const KnownFile* known : *files) {
      ASSIGN_OR_RETURN(std::unique_ptr<LiveSource> source, adopt(known->file));
      if (!source) continue;
      stored::ResumeState& state = source->mutable_state();
      state.mutable_live()->set_other_writer(files == &look.other_writers);
      if (current() != nullptr) state.set_sequence(current()->state().sequence() + 1);
      Add(std::move(source));
      return Progress::kLookAgain;
    }
  }
  return Progress::kDone;
}

absl::StatusOr<std::unique_ptr<LiveSource>> LiveFamily::Release(const InputFile& file,
                                                                const ReadRequest& to) {
  for (auto source = sources_.begin(); source != sources_.end(); ++source) {
    const auto& parts = (*source)->state().parts();
    for (int index = parts.size(); index-- > 0;) {
      ASSIGN_OR_RETURN(const Likeness likeness, Compare(file, parts[index]));
      if (!HoldsAll(likeness) || (parts[index].path() != file.path() && IsInPlace(parts[index]))) {
        continue;
      }
      const bool rest_stays = std::ranges::any_of(parts, [&](const stored::Part& part) {
        return &part != &parts[index] && IsInPlace(part);
      });
      followed_.clear();
      const Store::Batch batch(&registry_->store());
      std::unique_ptr<LiveSource> released;
      if (rest_stays) {
        released = (*source)->SplitOff(to, std::exchange(index, 0), 1);
        (*source)->Suspend();
      } else {
        released = std::move(*source);
        sources_.erase(source);
      }
      released->MovePart(index, file);
      released->mutable_state().mutable_live()->clear_other_writer();
      released->Describe(to);
      released->Suspend();
      return released;
    }
  }
  return nullptr;
}

// Whether doing so would lose no event.
bool LiveFamily::CanReadAgain(const Placed& placed) const {
  const stored::LiveState& live = placed.source->live();
  if (live.incomplete() || live.ended()) return false;
  return !live.recognised() || (!registry_->store().History(placed.source->id()).trimmed &&
                                std::ranges::count(placed.files, nullptr) == 0);
}

// Starts a source afresh if its settings have changed, or its events were wrong or damaged.
LiveFamily::Progress LiveFamily::RestartOutdated(const ReadRequest& request, const Look& look) {
  for (const Placed& placed : look.placed) {
    LiveSource& source = *placed.source;
    const bool changes = !source.IsCurrent(request) || source.misread();
    if (!changes && !registry_->store().History(source.id()).damaged) continue;
    if (CanReadAgain(placed)) {
      source.Restart(request, changes ? LiveSource::Ids::kChange : LiveSource::Ids::kKeep);
      return Progress::kLookAgain;
    }
    if (source.misread()) source.DeclineRestart();
    source.AdoptSettings(request);
  }
  return Progress::kDone;
}

// Returns about how much text there is to read.
uint64_t LiveFamily::ShowBacklog(const ReadRequest& request, const TaskRun& run, const Look& look) {
  struct Backlog {
    uint64_t unread = 0;
    uint64_t total = 0;
  };
  std::vector<Backlog> backlogs(sources_.size());
  uint64_t work = 0;
  for (size_t i = 0; i < look.placed.size(); ++i) {
    const Placed& placed = look.placed[i];
    for (int index = 0; const InputFile* file : placed.files) {
      const stored::Part& part = placed.source->state().parts(index++);
      backlogs[i].total += file != nullptr ? file->stamp().size : part.size();
      if (file == nullptr || placed.source->IsTakenForData(request)) continue;
      const uint64_t unread = UnreadBytes(*file, part);
      backlogs[i].unread += unread;
      work += unread > 0 && file->gzipped() ? file->EstimatedLength() : unread;
    }
  }
  for (const KnownFile* known : look.next_files) {
    backlogs.back().unread += known->file.stamp().size;
    backlogs.back().total += known->file.stamp().size;
    work += known->file.EstimatedLength();
  }
  for (const KnownFile* known : look.other_writers) work += known->file.EstimatedLength();
  const bool slow = work > kMaxLightBytes || !registry_->CheckWritable(run.cancellation).ok();
  for (size_t i = 0; i < sources_.size(); ++i) {
    sources_[i]->SetBacklog(backlogs[i].unread, backlogs[i].total, backlogs[i].unread > 0 && slow);
  }
  return work;
}

absl::StatusOr<LiveFamily::Progress> LiveFamily::ReadGrowth(const ReadRequest& request,
                                                            TaskRun& run, const Placed& placed) {
  LiveSource& source = *placed.source;
  if (placed.overtaken) {
    RETURN_IF_ERROR(SeparateWriter(request, run, placed));
    return Progress::kLookAgain;
  }
  const InputFile* file = placed.last();
  if (file == nullptr || source.IsTakenForData(request) || Unchanged(*file, LastPart(source))) {
    return Progress::kDone;
  }
  if (!source.IsCurrent(request)) {
    ASSIGN_OR_RETURN(const InputFile::Window tail, file->tail());
    if (tail.end() == LastPart(source).offset()) return Progress::kDone;
    HandOver(request, run, source);
    return Progress::kLookAgain;
  }
  const stored::LiveState& live = source.live();
  if (file->path() == request.family.path && (live.ended() || live.other_writer())) {
    // The file of an earlier source is back.
    stored::ResumeState& state = source.mutable_state();
    state.set_sequence(sources_.back()->state().sequence() + 1);
    state.mutable_live()->clear_ended();
    state.mutable_live()->clear_other_writer();
    Sort();
    return Progress::kLookAgain;
  }
  RETURN_IF_ERROR(source.ReadOn(request, run, *file));
  return Progress::kDone;
}

// A file that grows after the next one has begun has a writer of its own.
absl::Status LiveFamily::SeparateWriter(const ReadRequest& request, TaskRun& run,
                                        const Placed& placed) {
  LiveSource& source = *placed.source;
  const InputFile& file = *placed.files[*placed.overtaken];
  if (!source.state().parts(*placed.overtaken).was_base() && CanReadAgain(placed)) {
    // It never was a rotation, so none of its events are the log's.
    source.Restart(request, LiveSource::Ids::kChange);
    return Start(request, source.format(), file.path(), /*other_writer=*/true)
        .ReadNew(request, run, file, nullptr);
  }
  const Store::Batch batch(&registry_->store());
  std::unique_ptr<LiveSource> writer = source.SplitOff(request, *placed.overtaken, 1);
  writer->mutable_state().mutable_live()->set_other_writer(true);
  writer->Describe(request);
  writer->Suspend();
  source.Suspend();
  Add(std::move(writer));
  return absl::OkStatus();
}

// A reader cannot go on under other settings, so a new source reads on, and the old keeps its
// events.
void LiveFamily::HandOver(const ReadRequest& request, TaskRun& run, LiveSource& source) {
  const Store::Batch batch(&registry_->store());
  std::unique_ptr<LiveSource> heir = source.SplitOff(request, 0, source.state().parts_size());
  stored::ResumeState& state = heir->mutable_state();
  state.set_sequence(source.state().sequence());
  state.mutable_live()->set_ended(source.live().ended());
  state.mutable_live()->set_other_writer(source.live().other_writer());
  source.mutable_state().mutable_live()->set_ended(true);
  source.mutable_state().mutable_live()->clear_holds_back_events();
  source.Close();
  source.Suspend();
  heir->Publish(request, run);
  Add(std::move(heir));
}

absl::StatusOr<LiveFamily::Progress> LiveFamily::ReadNewFiles(const ReadRequest& request,
                                                              TaskRun& run, const Look& look) {
  if (!IsConfirmed(request, look)) return Progress::kLookAgain;
  for (const KnownFile* known : look.other_writers) {
    // One whose rules have changed is there already, with no parts.
    const auto restarted = std::ranges::find_if(sources_, [](const auto& source) {
      return source->live().other_writer() && !source->live().ended() &&
             source->state().parts().empty();
    });
    LiveSource& writer = restarted != sources_.end()
                             ? **restarted
                             : Start(request, *known->kind.format, known->file.path(), true);
    const uint64_t size = known->file.stamp().size;
    writer.SetBacklog(size, size, /*loading=*/size > kMaxLightBytes);
    RETURN_IF_ERROR(writer.ReadNew(request, run, known->file, nullptr));
  }
  if (look.next_files.empty()) return Progress::kLookAgain;
  if (WaitsForBase(request, run, look)) return Progress::kDone;

  const LiveFormat& format = *look.next_files[0]->kind.format;
  const bool unread = current()->state().parts().empty() && !current()->live().ended();
  const InputFile* previous = look.continues ? look.placed.back().last() : nullptr;
  if ((!look.continues && !unread) || &format != &current()->format()) {
    RETURN_IF_ERROR(EndCurrent(request, run));
    Start(request, format, request.family.path, /*other_writer=*/false);
    previous = nullptr;
  } else if (!current()->IsCurrent(request)) {
    HandOver(request, run, *current());
  } else if (look.continues) {
    DropLostParts(look.placed.back());
  }
  for (const KnownFile* known : look.next_files) {
    // The base may be rotated while the others are read, so it gets a look of its own.
    if (known != look.next_files[0] && known->file.path() == request.family.path) break;
    const int parts = current()->state().parts_size();
    RETURN_IF_ERROR(current()->ReadNew(request, run, known->file, previous));
    if (current()->IsTakenForData(request) || current()->state().parts_size() == parts) {
      return Progress::kDone;
    }
    previous = &known->file;
  }
  // The usual case needs no further listing, which in a crowded directory is dear.
  if (sources_.size() > 1 || previous != &look.next_files.back()->file) return Progress::kLookAgain;
  return Settle(request, {.placed = {{current(), {previous}}}});
}

// Files are renamed, copied and truncated while they are being compared, and a wrong plan would
// read text twice. So one counts only if a second look, at a new listing, agrees.
bool LiveFamily::IsConfirmed(const ReadRequest& request, const Look& look) {
  const bool first_files =
      std::ranges::all_of(look.placed, [](auto& p) { return p.files.empty(); });
  // To list a crowded directory for each of its files would take quadratic time.
  if (request.once() || (first_files && request.location.crowded)) return true;
  std::vector<uint64_t> plan = {look.continues ? 1U : 0U, look.next_files.size()};
  for (const Files* files : {&look.next_files, &look.other_writers}) {
    for (const KnownFile* known : *files) plan.push_back(known->file.stamp().inode);
  }
  const bool confirmed = unconfirmed_ == plan;
  unconfirmed_ = confirmed ? std::vector<uint64_t>() : std::move(plan);
  return confirmed;
}

bool LiveFamily::WaitsForBase(const ReadRequest& request, TaskRun& run, const Look& look) {
  if (look.should_wait && !waiting_since_) waiting_since_ = SteadyNow();
  if (!look.should_wait || request.once() || run.awaited() ||
      SteadyNow() - *waiting_since_ >= request.provisional_after) {
    waiting_since_.reset();
    return false;
  }
  run.PollWithin(request.provisional_after / 10);
  return true;
}

absl::Status LiveFamily::EndCurrent(const ReadRequest& request, TaskRun& run) {
  LiveSource& source = *current();
  RETURN_IF_ERROR(source.End(request));
  if (source.IsEmpty()) {
    registry_->Erase(source.id());
    sources_.pop_back();
    return absl::OkStatus();
  }
  source.mutable_state().mutable_live()->set_ended(true);
  source.CaughtUp();
  source.Publish(request, run);
  source.Suspend();
  // The next source's id depends on this one being there, and must be the same after a crash.
  registry_->store().Commit().IgnoreError();
  return absl::OkStatus();
}

void LiveFamily::DropLostParts(const Placed& placed) {
  int lost = 0;
  for (size_t index = placed.files.size(); index-- > 0;) {
    if (placed.files[index] != nullptr || ++lost <= kMaxLostParts) continue;
    stored::ResumeState& state = placed.source->mutable_state();
    state.mutable_parts()->DeleteSubrange(index, 1);
    state.mutable_live()->set_incomplete(true);
  }
}

// All has been read.
absl::StatusOr<LiveFamily::Progress> LiveFamily::Settle(const ReadRequest& request,
                                                        const Look& look) {
  for (const Placed& placed : look.placed) {
    if (request.once()) RETURN_IF_ERROR(placed.source->End(request));
    if (placed.source->misread()) return Progress::kLookAgain;
  }
  for (const Placed& placed : look.placed) {
    LiveSource& source = *placed.source;
    const InputFile* file = placed.last();
    if (file != nullptr && !file->gzipped() && source.IsCurrent(request) &&
        !source.IsTakenForData(request) &&
        (source.live().other_writer() || file->path() == request.family.path)) {
      followed_.push_back(&source);
    }
  }
  if (!followed_.empty() && followed_.back() != current()) followed_.clear();
  // Of text that gave no events, nothing is worth keeping once it is gone.
  for (const Placed& placed : look.placed) {
    const bool present =
        std::ranges::any_of(placed.files, [](auto* file) { return file != nullptr; });
    if (present || !placed.source->IsEmpty()) continue;
    registry_->Erase(placed.source->id());
    std::erase_if(sources_, [&](const auto& source) { return source.get() == placed.source; });
  }
  return Progress::kDone;
}

}  // namespace tracectl
