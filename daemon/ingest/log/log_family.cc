#include "daemon/ingest/log/log_family.h"

#include <algorithm>
#include <utility>

#include "daemon/ingest/adoption.h"
#include "daemon/ingest/log/rotation_order.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

// More than this takes a few milliseconds, and waits its turn apart from the live logs.
constexpr uint64_t kMaxLightBytes = 2 << 20;
// A part that is gone may come back with its directory.
constexpr int kMaxLostParts = 16;
// A file that never holds still must not keep a thread.
constexpr int kMaxRetries = 50;

}  // namespace

uint64_t LogFamily::Holding::UnreadBytes() const {
  if (file == nullptr || source->given_up() || Unchanged(*file, part())) return 0;
  const uint64_t size = file->stamp().size;
  return file->gzipped() ? size : size - std::min(size, part().offset());
}

void LogFamily::Load(ResumedSource resumed) {
  sources_.push_back(std::make_unique<LogSource>(std::move(resumed)));
  std::ranges::stable_sort(sources_, {}, [](const auto& log) { return log->state().sequence(); });
}

void LogFamily::Unload(IngestContext& context, bool watched) {
  for (const auto& source : sources_) {
    source->Suspend(context, watched);
    if (!watched && source->Barren()) context.registry().Erase(source->id());
  }
  sources_.clear();
  steady_ = false;
}

bool LogFamily::ReadOn(Visit& visit) {
  if (!steady_) return false;
  LogSource& source = *sources_.back();
  const std::string name(visit.base());
  const absl::StatusOr<FileStamp> stamp = StampAt(visit.directory, name);
  if (!stamp.ok()) return false;
  const TextFile file(visit.directory, name, *stamp, /*gzipped=*/false);
  const Holding holding{&source, source.state().parts_size() - 1, &file};
  if (stamp->inode != holding.part().inode() || holding.UnreadBytes() > kMaxLightBytes ||
      !source.Read(visit, holding.index, file).ok()) {
    return false;
  }
  source.Publish(visit);
  return true;
}

absl::Status LogFamily::Survey(Visit& visit, Lister list) {
  steady_ = false;
  unconfirmed_.reset();
  if (visit.place.origin.named && !sources_.empty()) sources_.back()->Persevere();
  absl::Status status;
  for (int steps = 0, retries = 0; retries < kMaxRetries; ++steps) {
    const absl::StatusOr<std::vector<TextFile>> files = list(/*list_again=*/steps > 0);
    if (steps == 1) unconfirmed_.reset();  // The first look is not at a new listing.
    const absl::StatusOr<bool> done = files.ok() ? Step(visit, *files) : files.status();
    status = done.status();
    if (done.ok() ? *done : !absl::IsAborted(status)) break;
    retries += done.ok() && !unconfirmed_ ? 0 : 1;
    if (retries == kMaxRetries) visit.PollWithin(absl::Milliseconds(10));
  }
  for (const auto& source : sources_) {
    if (status.ok() && !visit.next.again) {
      source->CaughtUp();
      if (visit.once()) status = source->End(visit);
    }
    source->Publish(visit);
  }
  copies_.EndVisit();
  steady_ &= copies_.empty();
  return absl::IsAborted(status) ? absl::OkStatus() : status;
}

// Returns true if there is no more to do in this turn.
absl::StatusOr<bool> LogFamily::Step(Visit& visit, std::span<const TextFile> files) {
  RETURN_IF_ERROR(visit.turn.cancellation.Check());
  // Even to recognise a gzipped file takes inflating it.
  const bool must_inflate = std::ranges::any_of(files, [&](const TextFile& file) {
    return file.gzipped() && file.EstimatedLength() > kMaxLightBytes && !sources_.empty() &&
           std::ranges::none_of(sources_,
                                [&](const auto& source) { return source->HasRead(file); });
  });
  if (must_inflate && !visit.MayDo(Workload::kBulkLog)) return true;

  ASSIGN_OR_RETURN(Findings findings, Examine(visit, files));
  ASSIGN_OR_RETURN(const bool adopted, AdoptOrSift(visit, findings));
  if (adopted) return false;
  if (visit.next.again) return true;
  if (Refresh(visit, findings)) return false;
  if (sources_.empty() && !findings.new_files.empty()) {
    sources_.push_back(LogSource::Make(visit, 0));
  }
  if (ShowBacklog(visit, findings) && !visit.MayDo(Workload::kBulkLog)) return true;
  ASSIGN_OR_RETURN(const bool all_read, ReadGrowth(visit, findings));
  if (!all_read) return false;
  if (!findings.new_files.empty()) return ReadNewFiles(visit, findings);

  const Holding* last = findings.holdings.empty() ? nullptr : &findings.holdings.back();
  steady_ = last != nullptr && last->file != nullptr && last->file->name() == visit.base() &&
            !last->file->gzipped() && last->source == sources_.back().get() &&
            !last->source->given_up() && last->source->IsCurrent(visit);
  DropEmptySources(visit.context, findings);
  return true;
}

absl::StatusOr<LogFamily::Findings> LogFamily::Examine(const Visit& visit,
                                                       std::span<const TextFile> files) {
  Findings findings;
  std::vector<const stored::Part*> parts;
  for (const auto& source : sources_) {
    for (int index = 0; index < source->state().parts_size(); ++index) {
      parts.push_back(&findings.holdings.emplace_back(source.get(), index).part());
    }
  }
  const auto is_later = [&](const TextFile& file) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const LogOpening opening, OpeningOf(visit, file));
    const std::optional<int64_t> first_ns = opening.first_event_ns;
    // With no event to go by, a short file is read: that costs nothing if it was a copy after all.
    return first_ns ? *first_ns > findings.holdings.back().source->extent().last_ns
                    : file.EstimatedLength() < kFirstEventWithinBytes;
  };
  ASSIGN_OR_RETURN(PartMatch match, matcher_.Match(parts, files, is_later));
  for (size_t i = 0; i < parts.size(); ++i) {
    Holding& holding = findings.holdings[i];
    holding.file = match.holders[i];
    if (holding.file == nullptr) continue;
    const bool cut = match.last_is_cut && i + 1 == parts.size();
    RETURN_IF_ERROR(holding.source->MovePart(visit, holding.index, *holding.file, cut));
  }
  findings.new_files = std::move(match.new_files);
  return findings;
}

// Returns true if a new file was another family's, and brought its source along. Otherwise takes
// the copies of other families' logs out of the new files.
absl::StatusOr<bool> LogFamily::AdoptOrSift(Visit& visit, Findings& findings) {
  std::optional<ResumedSource> adopted;
  for (const TextFile* file : findings.new_files) {
    ASSIGN_OR_RETURN(adopted, Adopt(visit, *file, SourceFormat::kLog));
    if (adopted) break;
  }
  if (!adopted) {
    ASSIGN_OR_RETURN(adopted, copies_.Sift(visit, findings.new_files));
  }
  if (!adopted) return false;
  if (!sources_.empty()) adopted->state.set_sequence(sources_.back()->state().sequence() + 1);
  Load(*std::move(adopted));
  return true;
}

// Starts the last source afresh if the rules have changed or its events were damaged, unless that
// would lose any. Returns whether it did.
bool LogFamily::Refresh(Visit& visit, const Findings& findings) {
  if (sources_.empty()) return false;
  LogSource& source = *sources_.back();
  const SourceHistory history = visit.context.store().History(source.id());
  if (source.IsCurrent(visit) && !history.damaged) return false;
  const stored::LogState& log = source.state().log();
  const bool on_disk = std::ranges::none_of(findings.holdings, [&](const Holding& holding) {
    return holding.source == &source && holding.file == nullptr;
  });
  if (log.incomplete() || log.ended() || (log.matched() && (history.trimmed || !on_disk)))
    return false;
  source.Restart(visit);
  return true;
}

// A parser cannot go on under other rules, so a new source reads on, and the old keeps its events.
void LogFamily::HandOver(Visit& visit, LogSource& source) {
  auto heir = LogSource::Make(visit, sources_.back()->state().sequence() + 1);
  stored::ResumeState& from = source.mutable_state();
  stored::ResumeState& to = heir->mutable_state();
  to.mutable_parts()->Swap(from.mutable_parts());
  to.mutable_log()->mutable_unfinished_line()->swap(*from.mutable_log()->mutable_unfinished_line());
  to.mutable_log()->set_incomplete(true);
  from.mutable_log()->set_ended(true);
  from.mutable_log()->clear_holds_back_events();
  const Store::Batch batch(&visit.context.store());
  source.Suspend(visit.context, /*watched=*/false);
  heir->Publish(visit);
  sources_.push_back(std::move(heir));
}

// Returns whether it is large.
bool LogFamily::ShowBacklog(Visit& visit, const Findings& findings) {
  uint64_t work = 0;
  auto holding = findings.holdings.begin();
  for (const auto& source : sources_) {
    uint64_t unread = 0;
    uint64_t total = 0;
    for (; holding != findings.holdings.end() && holding->source == source.get(); ++holding) {
      unread += holding->UnreadBytes();
      total += holding->file != nullptr ? holding->file->stamp().size : holding->part().size();
      if (holding->UnreadBytes() > 0 && holding->file->gzipped()) {
        work += holding->file->EstimatedLength();
      }
    }
    work += unread;
    if (source == sources_.back()) {
      for (const TextFile* file : findings.new_files) {
        unread += file->stamp().size;
        total += file->stamp().size;
        work += file->EstimatedLength();
      }
    }
    const bool paused = unread > 0 && !visit.Check().ok();
    source->SetBacklog(unread, total, unread > 0 && (work > kMaxLightBytes || paused));
  }
  return work > kMaxLightBytes;
}

// Returns false if the sources changed, and `findings` no longer hold.
absl::StatusOr<bool> LogFamily::ReadGrowth(Visit& visit, const Findings& findings) {
  for (const Holding& holding : findings.holdings) {
    if (holding.file == nullptr || holding.source->given_up() ||
        Unchanged(*holding.file, holding.part())) {
      continue;
    }
    if (!holding.source->IsCurrent(visit)) {
      ASSIGN_OR_RETURN(const uint64_t length, holding.file->length());
      if (length == holding.part().offset()) continue;
      HandOver(visit, *holding.source);
      return false;
    }
    if (holding.file->name() == visit.base() && holding.source->state().log().ended()) {
      // The file of an earlier source is back.
      stored::ResumeState& state = holding.source->mutable_state();
      state.mutable_log()->set_ended(false);
      state.set_sequence(sources_.back()->state().sequence() + 1);
      std::ranges::stable_sort(sources_, {},
                               [](const auto& log) { return log->state().sequence(); });
      return false;
    }
    RETURN_IF_ERROR(holding.source->Read(visit, holding.index, *holding.file));
  }
  return true;
}

// Returns true if there is no more to do in this turn.
absl::StatusOr<bool> LogFamily::ReadNewFiles(Visit& visit, const Findings& findings) {
  ASSIGN_OR_RETURN(std::vector<const TextFile*> files, OldestFirst(visit, findings.new_files));
  const stored::ResumeState& last = sources_.back()->state();
  const bool continues =
      last.parts().empty() ? !last.log().ended() : findings.holdings.back().file != nullptr;
  // Files are renamed, copied and truncated while they are being compared, and a wrong verdict
  // would read text twice. So one counts only if a second look, at a new listing, agrees.
  Verdict verdict{.continues = continues};
  for (const TextFile* file : files) verdict.new_inodes.push_back(file->stamp().inode);
  // To list a crowded directory for each of its files would take quadratic time.
  const bool needs_second_look = !findings.holdings.empty() || !visit.place.crowded;
  if (needs_second_look && !visit.once() && std::exchange(unconfirmed_, verdict) != verdict)
    return false;
  unconfirmed_.reset();

  ASSIGN_OR_RETURN(const bool doubts, Doubts(visit, *files.front(), continues));
  if (doubts) return true;
  if (!continues) {
    RETURN_IF_ERROR(StartSource(visit));
  } else if (!sources_.back()->IsCurrent(visit)) {
    HandOver(visit, *sources_.back());
  } else {
    DropLostParts(findings);
  }
  // The base may be rotated while the others are read, so it gets a look of its own.
  const bool only_base = files.size() == 1 && files.front()->name() == visit.base();
  if (!only_base && files.back()->name() == visit.base()) files.pop_back();
  for (const TextFile* file : files) {
    const int parts = sources_.back()->state().parts_size();
    RETURN_IF_ERROR(sources_.back()->ReadNew(visit, *file));
    if (sources_.back()->given_up() || sources_.back()->state().parts_size() == parts) return true;
  }
  steady_ = only_base && !files.front()->gzipped();
  return only_base || files.size() == findings.new_files.size();
}

// Whether a new base file is better left for a moment, because it may be something else by then.
absl::StatusOr<bool> LogFamily::Doubts(Visit& visit, const TextFile& file, bool continues) {
  const stored::ResumeState& last = sources_.back()->state();
  ASSIGN_OR_RETURN(const TextFile::Head head, file.head());
  // Its start has not been flushed; or too little is there to tell if it goes on with a line.
  bool doubts = head.start > 0 || (continues && !last.log().unfinished_line().empty() &&
                                   head.text.size() < kShapeBytes);
  if (!continues && !last.parts().empty()) {  // The same log is being copied over itself.
    ASSIGN_OR_RETURN(const bool same_start, HoldsStartOf(file, *last.parts().rbegin()));
    doubts |= same_start;
  }
  const absl::Duration patience = visit.context.options().provisional_after;
  if (doubts && !doubted_since_) doubted_since_ = SteadyNow();
  if (!doubts || file.name() != visit.base() || visit.once() || visit.turn.urgent() ||
      SteadyNow() - *doubted_since_ >= patience) {
    doubted_since_.reset();
    return false;
  }
  visit.PollWithin(patience / 10);
  return true;
}

absl::Status LogFamily::StartSource(Visit& visit) {
  LogSource& last = *sources_.back();
  const uint64_t sequence = last.state().sequence() + 1;
  RETURN_IF_ERROR(last.End(visit));
  if (!last.Barren()) {
    last.mutable_state().mutable_log()->set_ended(true);
    last.Publish(visit);
    last.Suspend(visit.context, /*watched=*/false);
    // The new source's id depends on this one being there, and must be the same after a crash.
    visit.context.store().Commit().IgnoreError();
  } else {
    visit.context.registry().Erase(last.id());
    sources_.pop_back();
  }
  sources_.push_back(LogSource::Make(visit, sequence));
  return absl::OkStatus();
}

void LogFamily::DropLostParts(const Findings& findings) {
  int lost = 0;
  for (size_t i = findings.holdings.size(); i-- > 0;) {
    const Holding& holding = findings.holdings[i];
    if (holding.source != sources_.back().get() || holding.file != nullptr) continue;
    if (++lost <= kMaxLostParts) continue;
    stored::ResumeState& state = holding.source->mutable_state();
    state.mutable_parts()->DeleteSubrange(holding.index, 1);
    state.mutable_log()->set_incomplete(true);
  }
}

// Of text that gave no events, nothing is worth keeping once it is gone.
void LogFamily::DropEmptySources(IngestContext& context, const Findings& findings) {
  std::erase_if(sources_, [&](const auto& source) {
    const bool present = std::ranges::any_of(findings.holdings, [&](const Holding& holding) {
      return holding.source == source.get() && holding.file != nullptr;
    });
    if (present || !source->Barren()) return false;
    context.registry().Erase(source->id());
    return true;
  });
}

}  // namespace tracectl
