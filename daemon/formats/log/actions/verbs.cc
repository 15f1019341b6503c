// What each verb of the rule language does. See rule_interpreter.h.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "daemon/formats/log/actions/rule_interpreter.h"
#include "daemon/formats/log/text/log_diagnostics.h"
#include "daemon/formats/log/text/log_limits.h"
#include "util/text/json_text.h"

namespace tracectl {
namespace {

constexpr int64_t kMaxDurationNs = kMaxLogSeconds * kSecondNs;
constexpr double kMaxStep = 1e15;

}  // namespace

void RuleInterpreter::Begin(const Action& action) {
  EventDraft* draft = Draft(action, EventKind::kSlice);
  if (!draft) return;
  const std::optional<uint32_t> queue = QueueFor(action, draft->name);
  if (!queue) return;
  const Moment start = TimeFor(action);
  if (!action.queues_up) emitter_.AbandonSuperseded(*queue, start.ns);
  emitter_.Begin(*draft, *queue, IdFor(action), start);
}

void RuleInterpreter::End(const Action& action) {
  state_.files_matched[rule_->file] = true;
  const absl::string_view name = NameFor(action);
  const std::optional<uint32_t> queue = QueueFor(action, name);
  OpenSlices::Slice* slice = queue ? emitter_.TakeOpen(*queue, name, IdFor(action)) : nullptr;
  if (!slice) return;

  const std::optional<int64_t> duration_ns = DurationFor(action);
  if (duration_ns && !own_time_) state_.clock.EndOfSlice(*duration_ns, scope_.memory);
  const Moment end = duration_ns ? Moment{.ns = slice->start_ns() + *duration_ns} : TimeFor(action);
  emitter_.End(*slice, {.args = ArgsFor(action), .text = record_->subject.text}, end);
}

void RuleInterpreter::SliceSince(const Action& action) {
  const Stamp start = rule_->time_format.Parse(scope_.match_groups[*rule_->since_group]);
  if (!start) return emitter_.Report(log_diagnostics::kBadTimestamp);
  int64_t duration_ns = match_->time.ns - start.ns;
  // A start with no date lies before midnight, if it seems to follow its end.
  if (duration_ns < 0 && start.kind == Stamp::Kind::kNoDate) duration_ns += kDayNs;
  if (std::abs(duration_ns) > kMaxDurationNs)
    return emitter_.Report(log_diagnostics::kBadTimestamp);
  if (const EventDraft* draft = Draft(action, EventKind::kSlice)) {
    emitter_.Slice(*draft, own_time_->ns - duration_ns, *own_time_);
  }
}

// With `each`, the slices follow one another, and the last ends at the line's time.
void RuleInterpreter::Slices(const Action& action) {
  if (action.seconds.empty()) return SliceSince(action);
  std::optional<int64_t> total_ns;
  ForEach(action, [&] {
    if (const std::optional<int64_t> duration_ns = DurationFor(action)) {
      total_ns = std::min(total_ns.value_or(0) + *duration_ns, kMaxDurationNs);
    } else {
      emitter_.Report(log_diagnostics::kBadNumber, NameFor(action));
    }
  });
  if (!total_ns) return;

  const Moment end = EndOfSlices(action, *total_ns);
  int64_t at_ns = end.ns - *total_ns;
  ForEach(action, [&] {
    const std::optional<int64_t> duration_ns = DurationFor(action);
    if (!duration_ns) return;
    int64_t start_ns = at_ns;
    at_ns = std::min(at_ns + *duration_ns, end.ns);
    if (action.each) start_ns = std::min(timeline().SnapToLastStep(start_ns), at_ns);
    if (EventDraft* draft = Draft(action, EventKind::kSlice)) {
      emitter_.Slice(*draft, start_ns, {.ns = at_ns, .estimated = end.estimated});
    }
  });
}

Moment RuleInterpreter::EndOfSlices(const Action& action, int64_t duration_ns) {
  if (const std::optional<int64_t> start_ns = EndOfNamedStep(action)) {
    return {.ns = *start_ns + duration_ns, .estimated = true};
  }
  if (!own_time_) own_time_ = state_.clock.EndOfSlice(duration_ns, scope_.memory);
  Moment end = *own_time_;
  if (action.each) end.ns = timeline().SnapToLastStep(end.ns);
  return end;
}

void RuleInterpreter::Instant(const Action& action) {
  EventDraft* draft = Draft(action, EventKind::kInstant);
  if (!draft) return;
  if (IsFailure(draft->role)) {
    state_.tracebacks.AppendArgs(writer_, PlaceOfLine(), &buffers_.args);
    state_.tracebacks.End(writer_);
    AddLineNumber(draft);
  }
  // A log with no clock at all most likely ends with its failure.
  const bool has_no_time = !own_time_ && !state_.clock.started();
  emitter_.Instant(*draft, has_no_time ? Moment{.ns = state_.clock.modified_ns(), .estimated = true}
                                       : TimeFor(action));
}

void RuleInterpreter::Counter(const Action& action) {
  const std::optional<double> value = action.value.Evaluate(scope_).ToNumber();
  if (!value) return;  // Fields such as "mfu: N/A" are normal.
  const bool is_finite = std::isfinite(*value);
  EventDraft* draft = Draft(action, is_finite ? EventKind::kCounter : EventKind::kInstant);
  if (!draft) return;
  if (is_finite) return emitter_.Counter(*draft, TimeFor(action), *value);
  emitter_.NotFinite(*draft, TimeFor(action), *value);
}

RuleInterpreter::Next RuleInterpreter::Step(const Action& action) {
  const std::optional<int64_t> step = StepNumberFor(action);
  if (!step) return Next::kContinue;
  StepTimeline steps = timeline();
  if (steps.IsRepeat(*step)) return Next::kStop;

  scope_.steps = steps.Covered(*step);
  const std::optional<int64_t> duration_ns = DurationFor(action);
  const Moment end = own_time_     ? *own_time_
                     : duration_ns ? state_.clock.EndOfStep(steps.PreviousEnd(*step), *duration_ns)
                                   : state_.clock.Undated();
  const bool restarted = steps.restarted();
  const StepTimeline::Span span = steps.Add(*step, end, duration_ns, action.back_to_back);
  own_time_ = span.end;
  if (EventDraft* draft = Draft(action, EventKind::kSlice)) {
    AppendJsonInteger(*step, &buffers_.args.append(R"("step":)"));
    AppendJsonInteger(*scope_.steps, &buffers_.args.append(R"(,"steps":)"));
    if (restarted) buffers_.args.append(R"(,"restarted":1)");
    draft->args = buffers_.args.append(1, ',');
    emitter_.Slice(*draft, span.start_ns, span.end);
  }
  scope_.steps.reset();
  return Next::kContinue;
}

void RuleInterpreter::StartSteps(const Action& action) {
  if (const std::optional<int64_t> step = StepNumberFor(action)) {
    timeline().Start(*step, TimeFor(action).ns);
  }
}

void RuleInterpreter::ChangeMemory(const Action& action) {
  log_state::Allocation change;
  if (action.verb == Verb::kAllocate) {
    const double size = action.value.Evaluate(scope_).ToNumber().value_or(-1);
    if (!(size >= 0 && size < 1e19)) return emitter_.Report(log_diagnostics::kBadNumber);
    change.set_size(size);
  }
  EventDraft* draft = Draft(action, EventKind::kCounter);
  if (!draft) return;
  change.set_track(draft->track);
  change.set_id(std::string(*IdFor(action)));
  change.set_time_ns(TimeFor(action).ns);
  change.set_file(rule_->file);
  change.set_line(emitter_.line());
  change.set_text(std::string(AsName(draft->text)));
  state_.ledger.Add(std::move(change));
}

void RuleInterpreter::Set(const Action& action) {
  for (const Assignment& assignment : action.assignments) {
    scope_.Assign(assignment.variable, assignment.value.Evaluate(scope_));
  }
}

void RuleInterpreter::ExtendTraceback(const Action& action) {
  const absl::string_view text = NameFor(action);
  if (action.verb == Verb::kTraceback) return state_.tracebacks.Begin(writer_, PlaceOfLine(), text);
  state_.tracebacks.AddFrame(writer_, PlaceOfLine(), text, action.verb == Verb::kOuterFrame);
}

void RuleInterpreter::AddLineNumber(EventDraft* draft) {
  AppendJsonInteger(emitter_.LineInEditor(), &buffers_.args.append(R"("line":)"));
  draft->args = buffers_.args.append(1, ',');
}

SliceId RuleInterpreter::IdFor(const Action& action) {
  if (action.id.empty()) return std::nullopt;
  return AsQuote(action.id.Evaluate(scope_).ToText(&buffers_.id));
}

std::optional<int64_t> RuleInterpreter::DurationFor(const Action& action) {
  if (action.seconds.empty()) return std::nullopt;
  const double seconds = action.seconds.Evaluate(scope_).ToNumber().value_or(-1);
  if (!(seconds >= 0 && seconds < kMaxLogSeconds)) return std::nullopt;
  return std::llround(seconds * kSecondNs);
}

std::optional<int64_t> RuleInterpreter::StepNumberFor(const Action& action) {
  const std::optional<double> step = action.value.Evaluate(scope_).ToNumber();
  if (step && std::abs(*step) < kMaxStep) return static_cast<int64_t>(*step);
  emitter_.Report(log_diagnostics::kBadNumber, "step");
  return std::nullopt;
}

std::optional<int64_t> RuleInterpreter::EndOfNamedStep(const Action& action) {
  if (action.at_step.empty()) return std::nullopt;
  const std::optional<double> step = action.at_step.Evaluate(scope_).ToNumber();
  return step ? timeline().EndOf(*step) : std::nullopt;
}

StepTimeline RuleInterpreter::timeline() const {
  return {scope_.memory->mutable_steps(), file_->uses_at_step};
}

}  // namespace tracectl
