#include "daemon/formats/log/actions/event_emitter.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/text/log_diagnostics.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/formats/log/text/plain_text.h"
#include "util/text/json_text.h"

namespace tracectl {
namespace {

void AssignText(absl::string_view text, std::string* field) {
  field->clear();  // With append, this is faster than assign, which checks for overlap.
  if (!text.empty()) field->append(text.data(), text.size());
}

}  // namespace

std::string DescribeSlice(absl::string_view name, const SliceId& id) {
  return id ? absl::StrCat(name, " (id ", *id, ")") : std::string(name);
}

void EventEmitter::EnterPiece(const LinePiece& piece) {
  piece_ = piece;
  first_line_ = state_.lines + 1;
  line_in_piece_ = 0;
  counted_ = {};
}

int64_t EventEmitter::LineInEditor() {
  const absl::string_view rest = piece_.bytes.substr(counted_.at);
  const size_t length = FindLineStart(rest, line_in_piece_ - counted_.line);
  counted_.at += length;
  counted_.line = line_in_piece_;
  counted_.newlines += std::count(rest.begin(), rest.begin() + length, '\n');
  return static_cast<int64_t>(state_.newlines + piece_.split_crlfs + counted_.newlines + 1);
}

void EventEmitter::Report(const DiagnosticKind& kind, absl::string_view subject, uint64_t count) {
  // Only the first position is kept, and finding its byte takes a pass over the piece.
  const Position position =
      state_.diagnostics.Count(kind) > 0
          ? Position{.byte = UINT64_MAX, .line = UINT64_MAX}
          : Position{piece_.offset + FindLineStart(piece_.bytes, line_in_piece_), line()};
  state_.diagnostics.Add(kind, position, count);
  if (observer_) observer_->OnProblem(kind, line(), subject);
}

void EventEmitter::Slice(const EventDraft& draft, int64_t start_ns, const Moment& end) {
  if (end.ns < start_ns) Report(log_diagnostics::kEndBeforeStart, draft.name);
  Add({.start_ns = start_ns, .dur_ns = std::max<int64_t>(0, end.ns - start_ns)}, draft, draft.args,
      end);
}

void EventEmitter::Instant(const EventDraft& draft, const Moment& time) {
  Add({.kind = EventKind::kInstant, .start_ns = time.ns}, draft, draft.args, time);
}

void EventEmitter::Counter(const EventDraft& draft, const Moment& time, double value) {
  // Undated blocks of figures follow a dated line at once, so they do not make the clock doubtful.
  Add({.kind = EventKind::kCounter, .start_ns = time.ns, .value = value}, draft, draft.args,
      {.estimated = time.estimated && !state_.clock.state().gave_wall()});
}

void EventEmitter::NotFinite(EventDraft draft, const Moment& time, double value) {
  // With loss scaling an infinite gradient is routine, but such a loss is the end of a run.
  if (draft.role == Role::kLoss) draft.role = Role::kDivergence;
  std::string args(draft.args);
  if (draft.role != Role::kNone) absl::StrAppend(&args, R"("line":)", LineInEditor(), ",");
  draft.args = args;
  draft.category = IsFailure(draft.role) ? "failure" : "warning";
  const std::string name = absl::StrCat(std::isnan(value) ? "nan_" : "infinite_", draft.name);
  draft.name = name;
  Instant(draft, time);
}

void EventEmitter::Add(Event&& event, const EventDraft& draft, absl::string_view args,
                       const Moment& time) {
  state_.clock.Use(time);
  event.track = draft.track;
  event.ordinal = state_.next_ordinal++;
  event.name = draft.name;
  event.category = draft.category;
  event.role = draft.role;
  event.lines = AsQuote(draft.text);
  const bool estimated = time.estimated && event.kind != EventKind::kCounter;
  if (estimated || !args.empty()) {
    BeginArgs(args);
    event.args = FinishArgs(estimated);
  }
  sink_.Add(event);
}

void EventEmitter::BeginArgs(absl::string_view members) {
  args_.clear();
  args_.push_back('{');
  args_.append(members.data(), members.size());
}

absl::string_view EventEmitter::FinishArgs(bool estimated) {
  if (estimated) args_.append(R"("time":"estimated",)");
  args_.back() = '}';
  return args_;
}

void EventEmitter::Begin(const EventDraft& draft, uint32_t queue, const SliceId& id,
                         const Moment& start) {
  OpenSlices& open = state_.open_slices;
  if (const OpenSlices::Slice* earlier = id ? open.Take(queue, id) : nullptr) {
    Report(log_diagnostics::kStartedAgain, DescribeSlice(draft.name, id));
    Abandon(*earlier);
  }
  if (open.size() >= kMaxOpenLogSlices) AbandonOldest();

  OpenSlices::Slice& slice = open.Open(queue, id);
  slice.set_track(draft.track);
  slice.set_ordinal(state_.next_ordinal);
  slice.set_start_ns(start.ns);
  slice.set_estimated(start.estimated);
  slice.set_line(line());
  slice.set_role(static_cast<uint32_t>(draft.role));
  AssignText(draft.category, slice.mutable_category());

  std::string& args = *slice.mutable_args();
  AssignText(draft.args, &args);
  AppendJsonString(slice.id(), &args.append(R"("id":)"));
  AppendJsonInteger(static_cast<int64_t>(line()), &args.append(R"(,"start_line":)"));
  args.push_back(',');

  if (for_trace_) {
    ++state_.next_ordinal;
    return;
  }
  AssignText(AsQuote(draft.text), slice.mutable_text());
  Add({.start_ns = start.ns, .dur_ns = kOpenDuration}, draft, args, start);
}

// A process is in a phase once at a time, so one that starts it again was killed and restarted. But
// starts close together come from ranks whose lines have no prefix.
void EventEmitter::AbandonSuperseded(uint32_t queue, int64_t start_ns) {
  constexpr int64_t kTogetherNs = 2 * kSecondNs;
  OpenSlices& open = state_.open_slices;
  while (const OpenSlices::Slice* oldest = open.Oldest(queue)) {
    if (oldest->start_ns() >= start_ns - kTogetherNs) return;
    Report(log_diagnostics::kStartedAgain, open.NameOf(*oldest));
    Abandon(*open.Take(*oldest));
  }
}

OpenSlices::Slice* EventEmitter::TakeOpen(uint32_t queue, absl::string_view name,
                                          const SliceId& id) {
  OpenSlices::Slice* slice = state_.open_slices.Take(queue, id);
  if (!slice) Report(log_diagnostics::kEndWithoutStart, DescribeSlice(name, id));
  return slice;
}

void EventEmitter::End(OpenSlices::Slice& slice, const EventDraft& draft, const Moment& end) {
  const std::string& name = state_.open_slices.NameOf(slice);
  if (end.ns < slice.start_ns()) {
    Report(log_diagnostics::kEndBeforeStart, DescribeSlice(name, slice.id()));
  }
  state_.clock.Use(end);
  BeginArgs(slice.args());
  args_.append(R"("end_line":)");
  AppendJsonInteger(static_cast<int64_t>(line()), &args_);
  args_.push_back(',');
  if (!draft.args.empty()) absl::StrAppend(&args_, draft.args);
  if (!for_trace_) absl::StrAppend(slice.mutable_text(), "\n", AsQuote(draft.text));
  sink_.Close({.track = slice.track(),
               .ordinal = slice.ordinal(),
               .start_ns = slice.start_ns(),
               .dur_ns = std::max<int64_t>(0, end.ns - slice.start_ns()),
               .name = name,
               .category = slice.category(),
               .args = FinishArgs(slice.estimated() || end.estimated),
               .lines = slice.text(),
               .role = static_cast<Role>(slice.role())});
}

void EventEmitter::Abandon(const OpenSlices::Slice& slice) {
  sink_.Abandon({slice.track(), slice.start_ns(), slice.ordinal()});
}

// Many at once, so that finding them costs little per slice.
void EventEmitter::AbandonOldest() {
  std::vector<const OpenSlices::Slice*> oldest = state_.open_slices.OldestFirst();
  oldest.resize(oldest.size() / 4);
  for (const OpenSlices::Slice* slice : oldest) {
    Abandon(*slice);
    state_.open_slices.Take(*slice);
  }
  Report(log_diagnostics::kTooManyOpenSlices, "", oldest.size());
}

void EventEmitter::SettleMemory(const CompiledRules& rules, int64_t now_ns) {
  while (const std::optional<MemoryLedger::Sample> sample = state_.ledger.Settle(now_ns)) {
    const log_state::Allocation& change = sample->change;
    if (sample->problem) {
      state_.diagnostics.Add(*sample->problem, {.line = change.line()});
      continue;
    }
    Counter({.track = change.track(),
             .name = state_.writers.layout().tracks[change.track()].name,
             .category = rules.files[change.file()].name,
             .text = change.text()},
            {.ns = change.time_ns()}, sample->total);
  }
}

}  // namespace tracectl
