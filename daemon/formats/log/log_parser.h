#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/rules/rule_set.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/formats/log/time/log_context.h"
#include "daemon/formats/log_sink.h"
#include "daemon/model/diagnostics.h"
#include "daemon/model/source_info.h"
#include "daemon/model/track.h"

namespace tracectl {

// Turns the text of one log, with its rotations, into events. The events do not depend on how the
// text is cut into calls, nor on a Save and Restore between them. Not thread-safe. A copy is
// independent, and costs as much as the tracks and open slices do.
class LogParser {
 public:
  explicit LogParser(RuleSet rules);
  LogParser(const LogParser& other);
  LogParser(LogParser&& other) noexcept;
  LogParser& operator=(LogParser other) noexcept;
  ~LogParser();

  // Reads the whole lines at the start of `bytes`, and returns how many bytes it is done with. The
  // rest, at most kMaxLogLineBytes, must begin the next call, so a buffer must hold more than
  // that. LF, CR and CRLF end a line. Much text is scanned on all cores, and `sink` is then called
  // from several threads, one at a time.
  size_t Feed(absl::string_view bytes, const LogContext& context, LogSink& sink);

  // The file ends with `bytes`: reads them all, a last line with no newline too. Open slices stay
  // open, and Feed may go on with the next file of a rotation.
  void FeedLast(absl::string_view bytes, const LogContext& context, LogSink& sink);
  // Whether FeedLast would give events even with no more bytes: the last seconds of a memory curve.
  bool holds_back_events() const;

  // Whether later lines have shown that the stamps are in another zone than they were read in. A
  // parser keeps the zone that it began with, so that no time jumps. To put the times right, drop
  // its events and read the log again with Anew(). That happens at most twice for a log.
  bool misread_zone() const;
  // A parser that has read nothing, but knows what this one found out about the zone.
  LogParser Anew() const;

  // Holds an event's track by the time that the sink gets the event. Processes and tracks are only
  // appended, but a process may learn its rank or host later. Both are unset unless lines say them.
  const Layout& layout() const;
  // Rises whenever layout() changes.
  uint64_t layout_version() const;

  const Diagnostics& diagnostics() const;
  Clock clock() const;
  // Whether any rule has recognised a line.
  bool matched() const;
  // The presets and rule files that have, for people: "megatron, pytorch".
  std::string reader() const;

  // The whole state, in a form that later releases can restore.
  std::string Save() const;
  // FAILED_PRECONDITION if the state was saved under other rules; DATA_LOSS if it is damaged.
  static absl::StatusOr<LogParser> Restore(RuleSet rules, absl::string_view saved);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tracectl
