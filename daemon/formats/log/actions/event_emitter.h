#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "daemon/formats/log/actions/parser_state.h"
#include "daemon/formats/log/rules/line_scanner.h"
#include "daemon/formats/log/text/line_cutter.h"
#include "daemon/formats/log_sink.h"

namespace tracectl {

// Hears about single lines, for the commands that explain to a user what the rules did.
class LogObserver {
 public:
  virtual ~LogObserver() = default;

  // The events that follow come from this rule, an index into CompiledRules::rules.
  virtual void OnRule(uint32_t /*rule*/, uint64_t /*line*/, absl::string_view /*text*/) {}
  virtual void OnUnmatched(const Record& /*record*/, uint64_t /*line*/) {}
  // `subject` is what it happened to, such as "forward (id 7)", or empty.
  virtual void OnProblem(const DiagnosticKind& kind, uint64_t line, absl::string_view subject) = 0;
};

// An event whose rule has been evaluated. The text is borrowed.
struct EventDraft {
  uint32_t track = 0;
  absl::string_view name;
  absl::string_view category;
  Role role = Role::kNone;
  absl::string_view args;  // JSON members, each followed by a comma.
  absl::string_view text;  // Of its line.
};

// Hands events to the sink, pairs starts with ends, and counts problems.
class EventEmitter {
 public:
  // `observer` may be null.
  EventEmitter(ParserState& state, LogSink& sink, LogObserver* observer)
      : state_(state), sink_(sink), observer_(observer) {}

  // Saves work for a sink that wants neither open slices nor `lines`.
  void EmitOnlyWhatTracesHold() { for_trace_ = true; }

  // What follows comes from this piece, whose first line follows the state's last.
  void EnterPiece(const LinePiece& piece);
  void EnterLine(uint32_t line_in_piece) { line_in_piece_ = line_in_piece; }
  uint64_t line() const { return first_line_ + line_in_piece_; }
  // As an editor or grep counts, for which the CRs of a progress bar end no line.
  int64_t LineInEditor();

  void Report(const DiagnosticKind& kind, absl::string_view subject = "", uint64_t count = 1);

  void Slice(const EventDraft& draft, int64_t start_ns, const Moment& end);
  void Instant(const EventDraft& draft, const Moment& time);
  void Counter(const EventDraft& draft, const Moment& time, double value);
  // The instant that stands for a sample that is NaN or infinite. `draft` is on a track of
  // instants.
  void NotFinite(EventDraft draft, const Moment& time, double value);

  void Begin(const EventDraft& draft, uint32_t queue, const SliceId& id, const Moment& start);
  // Gives up on the slices with no id that a new one, starting at `start_ns`, shows to be dead.
  void AbandonSuperseded(uint32_t queue, int64_t start_ns);
  // Removes the slice that an end belongs to. Reports the end and gives null if there is none.
  OpenSlices::Slice* TakeOpen(uint32_t queue, absl::string_view name, const SliceId& id);
  // Of `draft`, only the args and the text count. They are added to the start's.
  void End(OpenSlices::Slice& slice, const EventDraft& draft, const Moment& end);

  // Emits the changes of live memory that have waited long enough by `now_ns`.
  void SettleMemory(const CompiledRules& rules, int64_t now_ns);

 private:
  void Add(Event&& event, const EventDraft& draft, absl::string_view args, const Moment& time);
  void BeginArgs(absl::string_view members);
  absl::string_view FinishArgs(bool estimated);
  void Abandon(const OpenSlices::Slice& slice);
  void AbandonOldest();

  ParserState& state_;
  LogSink& sink_;
  LogObserver* observer_;
  bool for_trace_ = false;
  LinePiece piece_;
  uint64_t first_line_ = 1;
  uint32_t line_in_piece_ = 0;
  // How far LineInEditor has read the piece.
  struct {
    size_t at = 0;
    uint32_t line = 0;
    uint32_t newlines = 0;
  } counted_;
  std::string args_;
};

// Names a slice in a message: "forward (id 7)".
std::string DescribeSlice(absl::string_view name, const SliceId& id);

}  // namespace tracectl
