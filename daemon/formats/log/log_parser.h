#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/actions/parser_state.h"
#include "daemon/formats/log/rules/rule_set.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/formats/log/time/log_context.h"
#include "daemon/formats/log_sink.h"

namespace tracectl {

// Turns the text of one log, with its rotations, into events. The events do not depend on how the
// text is cut into calls, nor on a Save and Restore between them. Not thread-safe. A copy is
// independent, and costs as much as the tracks and open slices do.
class LogParser {
 public:
  explicit LogParser(RuleSet rules) : rules_(std::move(rules)), state_(rules_.compiled()) {}

  // Reads the whole lines at the start of `bytes`, and returns how many bytes it is done with. The
  // rest, at most kMaxLogLineBytes, must begin the next call, so a buffer must hold more than
  // that. LF, CR and CRLF end a line. Much text is scanned on all cores, and `sink` is then called
  // from several threads, one at a time.
  size_t Feed(absl::string_view bytes, const LogContext& context, LogSink& sink) {
    return Read(bytes, /*file_ends=*/false, context, sink);
  }

  // The file ends with `bytes`: reads them all, a last line with no newline too. Open slices stay
  // open, and Feed may go on with the next file of a rotation.
  void FeedLast(absl::string_view bytes, const LogContext& context, LogSink& sink) {
    Read(bytes, /*file_ends=*/true, context, sink);
  }
  // Whether FeedLast would give events even with no more bytes: the last seconds of a memory curve.
  bool holds_back_events() const { return state_.ledger.has_waiting(); }

  // Whether later lines have shown that the stamps are in another zone than they were read in. A
  // parser keeps the zone that it began with, so that no time jumps. To put the times right, drop
  // its events and read the log again with Anew(). That happens at most twice for a log.
  bool misread_zone() const { return state_.clock.misread_zone(); }
  // A parser that has read nothing, but knows what this one found out about the zone.
  LogParser Anew() const;

  // Holds an event's track by the time that the sink gets the event. Processes and tracks are only
  // appended, but a process may learn its rank or host later. Both are unset unless lines say them.
  const Layout& layout() const { return state_.writers.layout(); }
  // Rises whenever layout() changes.
  uint64_t layout_version() const { return state_.writers.layout_version(); }

  const Diagnostics& diagnostics() const { return state_.diagnostics; }
  Clock clock() const { return state_.clock.quality(); }
  // Whether any rule has recognised a line.
  bool matched() const { return !reader().empty(); }
  // The presets and rule files that have, for people: "megatron, pytorch".
  std::string reader() const { return state_.Reader(rules_.compiled()); }

  // The whole state.
  std::string Save() const { return state_.Save(rules_.compiled()); }
  // FAILED_PRECONDITION if the state was saved under other rules; DATA_LOSS if it is damaged.
  static absl::StatusOr<LogParser> Restore(RuleSet rules, absl::string_view saved);

 private:
  size_t Read(absl::string_view bytes, bool file_ends, const LogContext& context, LogSink& sink);

  RuleSet rules_;
  ParserState state_;
};

}  // namespace tracectl
