#include "daemon/formats/log/actions/rule_interpreter.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/text/log_diagnostics.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/model/label_table.h"
#include "util/text/json_text.h"

namespace tracectl {
namespace {

// `once` folds a key that is among a writer's last few and was seen this recently. A rethrown
// error comes within minutes; the same error of a restarted job, as a rule, does not.
constexpr int kMaxOnceKeys = 16;
constexpr int64_t kOnceWindowNs = 300 * kSecondNs;

// Quoting all of a long line in each of its fields' events would take quadratic space.
constexpr size_t kMaxLineQuotedPerFieldBytes = 512;

constexpr std::array<absl::string_view, kMaxPatternGroups> kNoGroups = {};

int32_t ToRank(const RuleValue& value) {
  const double number = value.ToNumber().value_or(-1);
  return number >= 0 && number < 1e9 ? static_cast<int32_t>(number) : -1;
}

}  // namespace

RuleInterpreter::RuleInterpreter(const CompiledRules& rules, ParserState& state,
                                 const LogContext& context, LogSink& sink, LogObserver* observer)
    : rules_(rules),
      state_(state),
      observer_(observer),
      emitter_(state, sink, observer),
      habits_(rules.action_count) {
  state_.clock.SetContext(context);
  scope_.each_groups = kNoGroups.data();
  if (rules.progress) progress_.emplace(rules, state, emitter_, observer);
}

void RuleInterpreter::Apply(const LineScanner& scanned) {
  scanned_ = &scanned;
  last_writer_.reset();  // The author's text was in the last piece.
  emitter_.EnterPiece(scanned.piece());
  std::span<const LineScanner::Problem> problems = scanned.problems();
  const auto report_problems_before = [&](size_t record) {
    for (; !problems.empty() && problems[0].next_record <= record; problems = problems.subspan(1)) {
      emitter_.EnterLine(problems[0].line);
      emitter_.Report(*problems[0].kind, "", problems[0].count);
    }
  };
  for (const Record& record : scanned.records()) {
    report_problems_before(&record - scanned.records().data());
    record_ = &record;
    emitter_.EnterLine(record.line);
    stamped_.reset();
    if (record.stamp) stamped_ = state_.clock.Observe(record.stamp);
    if (rules_.reads_stamps) Identify(record.author);
    scope_.failed = false;
    for (const RuleMatch& match : scanned.MatchesOf(record)) RunRule(match);
    const bool is_known = ReadProgress() || record.match_count > 0;
    if (observer_ && !is_known) observer_->OnUnmatched(record, emitter_.line());
    if (record.match_count > 0 && state_.ledger.has_waiting()) {
      emitter_.SettleMemory(rules_, state_.clock.now_ns());
    }
  }
  report_problems_before(SIZE_MAX);  // Also those of lines that left no record.
  state_.lines += scanned.line_ends();
  state_.newlines += scanned.newlines();
}

void RuleInterpreter::EndFile() {
  emitter_.SettleMemory(rules_, kMaxTime);
  state_.cutter = {};
  state_.lines = 0;
  state_.newlines = 0;
  state_.tracebacks = {};
  state_.near_frame_until = 0;
}

// A rule that only takes notes leaves its line to the general reader.
bool RuleInterpreter::ReadProgress() {
  if (!record_->may_tell_progress) return false;
  for (const RuleMatch& match : scanned_->MatchesOf(*record_)) {
    if (rules_.rules[match.rule].gives_failure && !scope_.failed) continue;
    for (const Action& action : rules_.rules[match.rule].actions) {
      if (action.verb != Verb::kSet) return false;
    }
  }
  return progress_->Read(*record_, stamped_);
}

void RuleInterpreter::RunRule(const RuleMatch& match) {
  match_ = &match;
  rule_ = &rules_.rules[match.rule];
  // The scanner cannot know that for the first lines of a piece.
  if (rule_->after_frame && emitter_.line() > state_.near_frame_until) return;
  if (rule_->gives_frame) state_.near_frame_until = emitter_.line() + kLinesAfterFrame;
  file_ = &rules_.files[rule_->file];
  scope_.match_groups = scanned_->GroupsOf(match);
  scope_.timed = rule_->time_group || record_->stamp || state_.clock.live();

  static constexpr Author kNoAuthor;
  const Author& author = match.covers_label ? kNoAuthor : record_->author;
  if (match.needs_label && state_.writers.Disbelieves(author)) return;
  if (!EnterWriter(author)) return;
  const bool names_writer =
      !rule_->rank.empty() || !rule_->local_rank.empty() || !rule_->host.empty();
  const uint32_t printer = writer_;
  scope_.in_traceback = state_.tracebacks.HasFrames(printer, PlaceOfLine());
  if (!Holds(rule_->condition)) return;
  if (names_writer) {
    const Author named = AuthorByRule(author);
    const int32_t workers = ToRank(rule_->workers.Evaluate(scope_));
    log_state::Memory* const printers = scope_.memory;
    if (!EnterWriter(named)) return;
    if (workers >= 0) {  // A launcher reports on a worker, from what it has remembered itself.
      state_.writers.LearnOfLaunch(named, workers);
      scope_.memory = printers;
    }
  }
  if (author.task >= 0) state_.writers.TrustLabels();

  if (observer_) observer_->OnRule(match.rule, emitter_.line(), record_->subject.text);
  if (rule_->time_group && !match.time) {
    state_.files_matched[rule_->file] = true;
    const absl::string_view text = scope_.match_groups[*rule_->time_group];
    return emitter_.Report(log_diagnostics::kBadTimestamp, absl::StrCat("'", AsName(text), "'"));
  }
  ReadOwnTime();
  for (const Action& action : rule_->actions) {
    if (RunAction(action) == Next::kStop) break;
  }
  if (rule_->gives_failure) {
    scope_.failed = true;
    state_.tracebacks.End(printer);
  }
}

OpenTracebacks::Place RuleInterpreter::PlaceOfLine() const {
  return {.line = emitter_.line(), .writers = state_.writers.state().writers_size()};
}

std::optional<uint32_t> RuleInterpreter::Identify(const Author& author) {
  if (author.unknown()) return WriterTable::kAnyone;
  if (!last_writer_ || author.by_rule || author != last_author_) {
    last_writer_ = state_.writers.Identify(author);
    last_author_ = author;
  }
  return last_writer_;
}

bool RuleInterpreter::EnterWriter(const Author& author) {
  const std::optional<uint32_t> writer = Identify(author);
  if (!writer) {
    emitter_.Report(log_diagnostics::kTooManyTracks);
    return false;
  }
  writer_ = *writer;
  scope_.memory = state_.writers.MemoryOf(file_->shared_by_writers ? WriterTable::kAnyone : writer_,
                                          rule_->file);
  return true;
}

// The prefixes win: "[Rank 1]" in a message may be a rank within some group.
Author RuleInterpreter::AuthorByRule(Author author) {
  author.by_rule = true;
  // A rule that gives a local rank too speaks of another process, as torchrun does of its workers.
  if (!state_.writers.RankOf(writer_) || !rule_->local_rank.empty()) {
    author.rank = ToRank(rule_->rank.Evaluate(scope_));
  }
  if (author.local_rank < 0) author.local_rank = ToRank(rule_->local_rank.Evaluate(scope_));
  if (state_.writers.Disbelieves(author)) author.node = {};
  if (author.host.empty() && author.pid < 0) {
    author.host = AsName(rule_->host.Evaluate(scope_).ToText(&buffers_.host));
    if (author.host == "localhost") author.host = {};  // torchrun's name for its own node.
  }
  return author;
}

RuleInterpreter::Next RuleInterpreter::RunAction(const Action& action) {
  if (!action.each && !Holds(action.condition)) return Next::kContinue;
  if (action.once && SeenLately(action)) return Next::kStop;
  // clang-format off
  switch (action.verb) {
    case Verb::kBegin:      Begin(action); break;
    case Verb::kEnd:        End(action); break;
    case Verb::kSlice:      Slices(action); break;
    case Verb::kInstant:    ForEach(action, [&] { Instant(action); }); break;
    case Verb::kCounter:    ForEach(action, [&] { Counter(action); }); break;
    case Verb::kStep:       return Step(action);
    case Verb::kStartSteps: StartSteps(action); break;
    case Verb::kAllocate:
    case Verb::kFree:       ChangeMemory(action); break;
    case Verb::kSet:        ForEach(action, [&] { Set(action); }); break;
    case Verb::kTraceback:
    case Verb::kFrame:
    case Verb::kOuterFrame: ExtendTraceback(action); break;
  }
  // clang-format on
  return Next::kContinue;
}

void RuleInterpreter::ForEach(const Action& action, absl::FunctionRef<void()> work) {
  if (!action.each) return work();
  const Fields& fields = FieldsOf(*action.each);
  for (field_ = 0; field_ < fields.count; ++field_) {
    scope_.each_groups = scanned_->GroupsOf(fields, field_);
    if (Holds(action.condition)) work();
  }
  field_ = 0;
  scope_.each_groups = kNoGroups.data();
}

const Fields& RuleInterpreter::FieldsOf(uint32_t pattern) {
  const Fields& fields = scanned_->FieldsOf(*match_, pattern);
  if (fields.problem != nullptr) emitter_.Report(*fields.problem);
  return fields;
}

bool RuleInterpreter::Holds(const Expression& condition) const {
  return condition.empty() || condition.Evaluate(scope_).present();
}

bool RuleInterpreter::SeenLately(const Action& action) {
  const std::string key =
      absl::StrCat(NameFor(action), "\n", AsName(action.once->Render(scope_, &buffers_.once)));
  const int64_t now_ns = own_time_ ? own_time_->ns : state_.clock.now_ns();
  auto& recent = *scope_.memory->mutable_recent();
  auto entry = std::find_if(recent.begin(), recent.end(),
                            [&](const log_state::Once& once) { return once.key() == key; });
  const bool seen = entry != recent.end() && std::abs(now_ns - entry->seen_ns()) < kOnceWindowNs;
  if (entry != recent.end()) recent.erase(entry);
  if (recent.size() >= kMaxOnceKeys) recent.erase(recent.begin());
  log_state::Once& once = *recent.Add();
  once.set_key(key);
  once.set_seen_ns(now_ns);
  return seen;
}

void RuleInterpreter::ReadOwnTime() {
  if (rule_->time_group) {
    own_time_ = state_.clock.Read(match_->time, scope_.memory);
  } else if (record_->stamp && !stamped_) {
    own_time_ = state_.clock.Read(record_->stamp, nullptr);
  } else {
    own_time_ = stamped_;
  }
}

Moment RuleInterpreter::TimeFor(const Action& action) {
  if (!action.at_step.empty()) {
    if (const auto ns = EndOfNamedStep(action)) return {.ns = *ns, .estimated = true};
  }
  return own_time_ ? *own_time_ : state_.clock.Undated();
}

EventDraft* RuleInterpreter::Draft(const Action& action, EventKind kind) {
  state_.files_matched[rule_->file] = true;
  const absl::string_view name = NameFor(action);
  const std::optional<uint32_t> track = TrackFor(action, kind, name);
  if (!track) {
    emitter_.Report(log_diagnostics::kTooManyTracks);
    return nullptr;
  }
  const absl::string_view line = record_->subject.text;
  // Storing a line again for each of its counters would take most of the time and space.
  const bool quotes_field =
      action.each && (kind == EventKind::kCounter || line.size() > kMaxLineQuotedPerFieldBytes);
  draft_.track = *track;
  draft_.name = name;
  draft_.category = AsName(action.category.Render(scope_, &buffers_.category));
  draft_.role = action.role ? *action.role : ImpliedRole(action, draft_);
  if (draft_.role == Role::kStep) state_.progress.set_rules_give_steps(true);
  if (draft_.role == Role::kLoss) state_.progress.set_rules_give_loss(true);
  draft_.args = ArgsFor(action);
  draft_.text = quotes_field ? scope_.each_groups[0] : line;
  return &draft_;
}

absl::string_view RuleInterpreter::NameFor(const Action& action) {
  const absl::string_view name = AsName(action.name.Render(scope_, &buffers_.name));
  if (file_->renames.empty() || action.name.constant()) return name;
  Habit& habit = HabitOf(action);
  if (!habit.renamed || !SameShortText(habit.name, name)) {
    habit.name.assign(name.data(), name.size());
    const auto renamed = file_->renames.find(name);
    habit.renamed = renamed == file_->renames.end() ? nullptr : &renamed->second;
  }
  return *habit.renamed == nullptr ? name : **habit.renamed;
}

std::optional<uint32_t> RuleInterpreter::TrackFor(const Action& action, EventKind kind,
                                                  absl::string_view name) {
  const absl::string_view pid = AsName(rule_->pid.Render(scope_, &buffers_.pid));
  const absl::string_view key =
      kind == EventKind::kCounter ? name : AsName(action.track.Render(scope_, &buffers_.track));
  Habit& habit = HabitOf(action);
  if (!habit.track || habit.track_writer != writer_ || habit.kind != kind ||
      !SameShortText(habit.track_key, key) || !SameShortText(habit.pid, pid)) {
    habit.track = state_.writers.FindTrack(writer_, pid, kind, key, action.track_title);
    habit.track_writer = writer_;
    habit.kind = kind;
    habit.track_key.assign(key.data(), key.size());
    habit.pid.assign(pid.data(), pid.size());
  }
  return habit.track;
}

Role RuleInterpreter::ImpliedRole(const Action& action, const EventDraft& draft) {
  Habit& habit = HabitOf(action);
  // A counter's track stands for its name.
  if (habit.role_track == draft.track &&
      (habit.kind == EventKind::kCounter || SameShortText(habit.role_name, draft.name)) &&
      (action.category.constant() || SameShortText(habit.role_category, draft.category))) {
    return habit.role;
  }
  if (implied_roles_.size() >= kMaxLogTracks) implied_roles_.clear();
  std::string& key = buffers_.role_key;
  key.clear();
  absl::StrAppend(&key, draft.track, "\n", draft.category, "\n", draft.name);
  const auto [entry, is_new] = implied_roles_.try_emplace(key);
  if (is_new) {
    const Layout& layout = state_.writers.layout();
    const Track& track = layout.tracks[draft.track];
    // A sample that is no number lies among the instants, but is still named as a counter.
    entry->second = rules_.role_names.Of(
        {.logged = true,
         .kind = action.verb == Verb::kCounter ? EventKind::kCounter : track.kind,
         .process = layout.processes[track.process].name,
         .track = track.name,
         .category = draft.category,
         .name = draft.name});
  }
  habit.role_track = draft.track;
  habit.role_name.assign(draft.name.data(), draft.name.size());
  habit.role_category.assign(draft.category.data(), draft.category.size());
  return habit.role = entry->second;
}

std::optional<uint32_t> RuleInterpreter::QueueFor(const Action& action, absl::string_view name) {
  Habit& habit = HabitOf(action);
  if (habit.queue && habit.queue_writer == writer_ && action.name.constant()) return habit.queue;
  habit.queue_writer = writer_;
  habit.queue =
      state_.open_slices.FindQueue(file_->shared_by_writers ? WriterTable::kAnyone : writer_, name);
  if (!habit.queue) emitter_.Report(log_diagnostics::kTooManyTracks);
  return habit.queue;
}

RuleInterpreter::Habit& RuleInterpreter::HabitOf(const Action& action) {
  std::vector<Habit>& habits = habits_[action.index];
  if (field_ >= habits.size()) habits.resize(field_ + 1);
  return habits[field_];
}

absl::string_view RuleInterpreter::ArgsFor(const Action& action) {
  std::string& args = buffers_.args;
  args.clear();
  for (const RuleArg& arg : action.args) {
    const RuleValue value = arg.value.Evaluate(scope_);
    if (!value.present()) continue;
    value.AppendJson(&args.append(arg.json_key));
    args.push_back(',');
  }
  if (!action.fields) return args;
  const Fields& fields = FieldsOf(*action.fields);
  for (uint32_t field = 0; field < fields.count; ++field) {
    const absl::string_view* groups = scanned_->GroupsOf(fields, field);
    AppendJsonString(groups[1], &args);
    args.push_back(':');
    RuleValue(groups[2]).AppendJson(&args);
    args.push_back(',');
  }
  return args;
}

}  // namespace tracectl
