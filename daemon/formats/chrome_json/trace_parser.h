#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/chrome_json/event_decoder.h"
#include "daemon/formats/chrome_json/trace_event.h"
#include "daemon/formats/chrome_json/trace_notes.h"

namespace tracectl {

// All that the parser must know to go on from some byte of a trace.
struct TraceCursor {
  enum class Place : uint8_t {
    kStart,
    kMembers,  // Between top-level members, or after a bare array.
    kEvents,   // Between events.
    kLost,     // Looking for an event or a top-level key after a fault.
    kEnd,
    kNotJson,
  };
  enum class Fault : uint8_t {
    kBadEvent,
    kHugeEvent,
    kCutEvent,
    kBadMember,
    kCutMember,
    kTrailingText
  };

  // The cursor of any byte between two events. From there a parser needs no earlier text.
  static TraceCursor BetweenEvents(uint64_t offset) {
    return {.offset = offset, .place = Place::kEvents, .has_event_list = true};
  }

  bool operator==(const TraceCursor&) const = default;

  uint64_t offset = 0;
  Place place = Place::kStart;
  bool has_event_list = false;
  // While lost: why, since where, and whether the text passed over ends in `}`.
  Fault fault = Fault::kBadEvent;
  uint64_t fault_offset = 0;
  bool after_brace = false;
};

// Reads Chrome trace JSON a stretch at a time, in linear time. Well-formed events go straight to
// simdjson; those around a fault are mended first, and what is beyond repair is passed over. Not
// thread-safe, but it keeps nothing between calls, so each thread can parse stretches of its own.
class TraceParser {
 public:
  // Parses `text`, which lies at `cursor.offset`, and advances the cursor. Unless this is the
  // `last` text, it stops before an unfinished event or member, which must be given again.
  void Parse(absl::string_view text, bool last, TraceCursor& cursor, TraceNotes& notes,
             TraceEventVisitor visit);

 private:
  class Stretch;

  EventDecoder decoder_;
  std::string mended_;
};

// Guesses where the last event in `text` starts, past its first byte; npos if it sees none. The
// guess is right only if parsing the text before it ends between events, exactly there.
size_t GuessLastEventStart(absl::string_view text);

// Call once the last text is parsed. Notes how the text ended, or fails with InvalidArgument if it
// was no trace.
absl::Status ConcludeTrace(const TraceCursor& cursor, TraceNotes& notes);

}  // namespace tracectl
