#include "daemon/formats/log/rule_interpreter.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/clipped_text.h"
#include "daemon/formats/log/log_diagnostics.h"
#include "daemon/formats/log/log_limits.h"
#include "util/json_text.h"

namespace tracectl {
namespace {

// `once` folds a key that is among a writer's last few and was seen this recently. A rethrown
// error comes within minutes; the same error of a restarted job, as a rule, does not.
constexpr int kMaxOnceKeys = 16;
constexpr int64_t kOnceWindowNs = 300 * kSecondNs;

// Quoting all of a long line in each of its fields' events would take quadratic space.
constexpr size_t kMaxLineQuotedPerFieldBytes = 512;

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
      destinations_(rules.action_count) {
  state_.clock.SetContext(context);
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
    for (const RuleMatch& match : scanned.MatchesOf(record)) RunRule(match);
    if (record.match_count > 0 && state_.ledger.has_waiting()) {
      emitter_.SettleMemory(rules_, state_.clock.now_ns());
    }
  }
  report_problems_before(SIZE_MAX);  // Also those of lines that left no record.
  state_.lines += scanned.line_ends();
}

void RuleInterpreter::EndFile() {
  emitter_.SettleMemory(rules_, kMaxTime);
  state_.cutter = {};
  state_.lines = 0;
}

void RuleInterpreter::RunRule(const RuleMatch& match) {
  match_ = &match;
  rule_ = &rules_.rules[match.rule];
  file_ = &rules_.files[rule_->file];
  scope_.match_groups = scanned_->GroupsOf(match);
  scope_.timed = rule_->time_group || record_->stamp || state_.clock.live();

  static constexpr Author kNoAuthor;
  const Author& author = match.covers_label ? kNoAuthor : record_->author;
  if (!EnterWriter(author)) return;
  const bool names_writer =
      !rule_->rank.empty() || !rule_->local_rank.empty() || !rule_->host.empty();
  if (!Holds(rule_->condition) || (names_writer && !EnterWriter(AuthorByRule(author)))) return;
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
  if (!state_.writers.HasRank(writer_) || !rule_->local_rank.empty()) {
    author.rank = ToRank(rule_->rank.Evaluate(scope_));
  }
  if (author.local_rank < 0) author.local_rank = ToRank(rule_->local_rank.Evaluate(scope_));
  if (author.host.empty() && author.pid < 0) {
    author.host = AsName(rule_->host.Evaluate(scope_).ToText(&buffers_.host));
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
  }
  // clang-format on
  return Next::kContinue;
}

void RuleInterpreter::ForEach(const Action& action, absl::FunctionRef<void()> work) {
  if (!action.each) return work();
  ForEachMatch(*action.each, scope_.each_groups.data(), [&] {
    if (Holds(action.condition)) work();
  });
}

// Searches the part of the line that follows the rule's own match.
void RuleInterpreter::ForEachMatch(const Pattern& pattern, absl::string_view* groups,
                                   absl::FunctionRef<void()> work) {
  Subject rest = record_->subject;
  rest.text.remove_prefix(scope_.match_groups[0].end() - rest.text.begin());
  size_t from = 0;
  for (size_t count = 0;; ++count) {
    const SearchResult result = pattern.Search(rest, from, groups);
    if (result == SearchResult::kTooCostly) emitter_.Report(log_diagnostics::kCostlyPattern);
    if (result != SearchResult::kMatch || groups[0].empty()) return;
    if (count == kMaxFieldsPerLine) return emitter_.Report(log_diagnostics::kTooManyFields);
    work();
    from = groups[0].end() - rest.text.begin();
  }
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
  draft_.args = ArgsFor(action);
  draft_.text = quotes_field ? scope_.each_groups[0] : line;
  return &draft_;
}

absl::string_view RuleInterpreter::NameFor(const Action& action) {
  const absl::string_view name = AsName(action.name.Render(scope_, &buffers_.name));
  if (file_->renames.empty() || action.name.constant()) return name;
  const auto renamed = file_->renames.find(name);
  return renamed == file_->renames.end() ? name : renamed->second;
}

std::optional<uint32_t> RuleInterpreter::TrackFor(const Action& action, EventKind kind,
                                                  absl::string_view name) {
  const bool is_counter = kind == EventKind::kCounter;
  const auto find = [&] {
    return state_.writers.FindTrack(
        writer_, AsName(rule_->pid.Render(scope_, &buffers_.pid)), kind,
        is_counter ? name : AsName(action.track.Render(scope_, &buffers_.track)),
        action.track_title);
  };
  if (!rule_->pid.constant() || !action.track.constant() || action.verb == Verb::kCounter) {
    return find();
  }
  std::optional<uint32_t>& track = DestinationOf(action).track;
  if (!track || (is_counter && !action.name.constant())) track = find();
  return track;
}

std::optional<uint32_t> RuleInterpreter::QueueFor(const Action& action, absl::string_view name) {
  std::optional<uint32_t>& queue = DestinationOf(action).queue;
  if (queue && action.name.constant()) return queue;
  queue =
      state_.open_slices.FindQueue(file_->shared_by_writers ? WriterTable::kAnyone : writer_, name);
  if (!queue) emitter_.Report(log_diagnostics::kTooManyTracks);
  return queue;
}

RuleInterpreter::Destination& RuleInterpreter::DestinationOf(const Action& action) {
  Destination& destination = destinations_[action.index];
  if (destination.writer != writer_) destination = {.writer = writer_};
  return destination;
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
  if (action.fields) {
    ForEachMatch(*action.fields, field_groups_.data(), [&] {
      AppendJsonString(field_groups_[1], &args);
      RuleValue(field_groups_[2]).AppendJson(&args.append(1, ':'));
      args.push_back(',');
    });
  }
  return args;
}

}  // namespace tracectl
