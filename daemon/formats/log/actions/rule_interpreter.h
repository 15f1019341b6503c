#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/actions/event_emitter.h"
#include "daemon/formats/log/actions/line_scope.h"
#include "daemon/formats/log/actions/parser_state.h"
#include "daemon/formats/log/actions/progress_reader.h"
#include "daemon/formats/log/actions/step_timeline.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log/rules/line_scanner.h"
#include "daemon/formats/log/time/log_context.h"

namespace tracectl {

// Carries out the rules that matched, line by line. It keeps nothing of its own but buffers and
// caches. All that it is given must outlive it.
class RuleInterpreter {
 public:
  RuleInterpreter(const CompiledRules& rules, ParserState& state, const LogContext& context,
                  LogSink& sink, LogObserver* observer = nullptr);

  void EmitOnlyWhatTracesHold() { emitter_.EmitOnlyWhatTracesHold(); }

  // Pieces must come in the order of the file.
  void Apply(const LineScanner& scanned);
  // Emits what was held back for lines that might come out of order.
  void EndFile();

 private:
  // An action that finds its line to be a repeat ends the rule.
  enum class Next : uint8_t { kContinue, kStop };

  // What an action last looked up for one field of a line. Lines are alike, so it mostly holds.
  struct Habit {
    std::string name;
    std::optional<const std::string*> renamed;  // Null if `name` stays.

    std::optional<uint32_t> track;
    uint32_t track_writer = 0;
    EventKind kind = EventKind::kSlice;
    std::string track_key;
    std::string pid;

    std::optional<uint32_t> role_track;
    std::string role_name;
    std::string role_category;
    Role role = Role::kNone;

    std::optional<uint32_t> queue;
    uint32_t queue_writer = 0;
  };

  // rule_interpreter.cc: from a line to its actions.
  bool ReadProgress();
  void RunRule(const RuleMatch& match);
  std::optional<uint32_t> Identify(const Author& author);
  bool EnterWriter(const Author& author);
  OpenTracebacks::Place PlaceOfLine() const;
  Author AuthorByRule(Author author);
  Next RunAction(const Action& action);
  void ForEach(const Action& action, absl::FunctionRef<void()> work);
  const Fields& FieldsOf(uint32_t pattern);
  bool Holds(const Expression& condition) const;
  bool SeenLately(const Action& action);
  void ReadOwnTime();
  Moment TimeFor(const Action& action);
  EventDraft* Draft(const Action& action, EventKind kind);  // Null past the limit on tracks.
  absl::string_view NameFor(const Action& action);
  std::optional<uint32_t> TrackFor(const Action& action, EventKind kind, absl::string_view name);
  Role ImpliedRole(const Action& action, const EventDraft& draft);
  std::optional<uint32_t> QueueFor(const Action& action, absl::string_view name);
  Habit& HabitOf(const Action& action);
  absl::string_view ArgsFor(const Action& action);

  // verbs.cc: what each verb does.
  void Begin(const Action& action);
  void End(const Action& action);
  void SliceSince(const Action& action);
  void Slices(const Action& action);
  void Instant(const Action& action);
  void Counter(const Action& action);
  Next Step(const Action& action);
  void StartSteps(const Action& action);
  void ChangeMemory(const Action& action);
  void Set(const Action& action);
  void ExtendTraceback(const Action& action);
  void AddLineNumber(EventDraft* draft);
  SliceId IdFor(const Action& action);
  std::optional<int64_t> DurationFor(const Action& action);
  std::optional<int64_t> StepNumberFor(const Action& action);
  std::optional<int64_t> EndOfNamedStep(const Action& action);
  Moment EndOfSlices(const Action& action, int64_t duration_ns);
  StepTimeline timeline() const;

  const CompiledRules& rules_;
  ParserState& state_;
  LogObserver* observer_;
  EventEmitter emitter_;
  std::optional<ProgressReader> progress_;
  std::vector<std::vector<Habit>> habits_;                // By action and field.
  absl::flat_hash_map<std::string, Role> implied_roles_;  // By track, category and name.

  // The current line.
  const LineScanner* scanned_ = nullptr;
  const Record* record_ = nullptr;
  std::optional<Moment> stamped_;
  Author last_author_;  // Lines come in runs from one writer.
  std::optional<uint32_t> last_writer_;

  // The current rule.
  const Rule* rule_ = nullptr;
  const RuleFile* file_ = nullptr;
  const RuleMatch* match_ = nullptr;
  uint32_t writer_ = 0;
  LineScope scope_;
  uint32_t field_ = 0;              // Of `each`.
  std::optional<Moment> own_time_;  // Unset while the line has none.

  EventDraft draft_;
  struct {
    std::string name, category, track, pid, id, host, args, once, role_key;
  } buffers_;
};

}  // namespace tracectl
