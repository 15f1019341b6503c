#include "daemon/formats/chrome_json/trace_parser.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/match.h"
#include "daemon/formats/chrome_json/chrome_diagnostics.h"
#include "daemon/formats/chrome_json/json_mender.h"
#include "daemon/formats/chrome_json/json_tokens.h"
#include "daemon/formats/syntax/text_diagnostics.h"
#include "daemon/formats/trace/trace_diagnostics.h"

namespace tracectl {
namespace {

using Fault = TraceCursor::Fault;
using Place = TraceCursor::Place;

// simdjson gets windows of text that fit the core's cache together with their index. One fault can
// fail a whole window, so they start small again after each.
constexpr size_t kMinWindowBytes = 4 << 10;
constexpr size_t kMaxWindowBytes = 64 << 10;

constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

const DiagnosticKind& KindOfLoss(Fault fault) {
  return fault == Fault::kHugeEvent ? chrome_diagnostics::kEventTooLarge
                                    : chrome_diagnostics::kDamagedText;
}

void ConcludeLost(const TraceCursor& cursor, TraceNotes& notes) {
  const Position position = {cursor.fault_offset};
  if (cursor.fault == Fault::kCutEvent) {
    notes.diagnostics.Add(trace_diagnostics::kCutShort, position);
  } else if (cursor.fault == Fault::kBadEvent || cursor.fault == Fault::kHugeEvent) {
    notes.diagnostics.Add(KindOfLoss(cursor.fault), position);
  } else if (cursor.fault == Fault::kTrailingText || notes.bare_array) {
    notes.diagnostics.Add(chrome_diagnostics::kTrailingText, position);
  } else if (cursor.fault == Fault::kBadMember && cursor.after_brace) {
    notes.diagnostics.Add(chrome_diagnostics::kBadTopLevelValue, position);
  } else {
    notes.diagnostics.Add(trace_diagnostics::kCutShort, {cursor.offset});
  }
}

// Empty if it is a trace.
absl::string_view WhyNoTrace(const TraceCursor& cursor, const TraceNotes& notes) {
  if (cursor.place == Place::kStart) return "the file is empty";
  if (cursor.place == Place::kNotJson) return "not a trace: the text is not JSON";
  if (!cursor.has_event_list) return "not a trace: it has no top-level `traceEvents` array";
  if (notes.bare_array && notes.events == 0 && notes.strangers > 0) {
    return "not a trace: it opens with `[`, but holds no object with `ph`";
  }
  return "";
}

}  // namespace

// One call of Parse(). The steps return false when they need more text.
class TraceParser::Stretch {
 public:
  Stretch(TraceParser& parser, absl::string_view text, bool last, TraceCursor& cursor,
          TraceNotes& notes, TraceEventVisitor visit)
      : decoder_(parser.decoder_),
        mended_(parser.mended_),
        rest_(text),
        last_(last),
        cursor_(cursor),
        notes_(notes),
        visit_(visit) {}

  void Parse() {
    do {
      Advance(SkipJsonSpace(rest_, 0));
    } while (!rest_.empty() && Step());
  }

 private:
  bool Step() {
    switch (cursor_.place) {
      case Place::kStart:
        return Open();
      case Place::kMembers:
        return NextMember();
      case Place::kEvents:
        return NextEvents();
      case Place::kLost:
        return Search();
      case Place::kEnd:
        return Lose(Fault::kTrailingText, 0);
      case Place::kNotJson:
        return Advance(rest_.size());
    }
    return false;
  }

  bool Advance(size_t size) {
    rest_.remove_prefix(size);
    cursor_.offset += size;
    return true;
  }

  bool Enter(Place place, size_t size) {
    cursor_ = {.offset = cursor_.offset,
               .place = place,
               .has_event_list = cursor_.has_event_list || place == Place::kEvents};
    return Advance(size);
  }

  // The search starts right after the fault's start: quotes and braces count for nothing now.
  bool Lose(Fault fault, size_t size) {
    cursor_.place = Place::kLost;
    cursor_.fault = fault;
    cursor_.fault_offset = cursor_.offset;
    return Advance(size);
  }

  bool Open() {
    if (absl::StartsWith(rest_, kByteOrderMark)) return Advance(kByteOrderMark.size());
    if (absl::StartsWith(kByteOrderMark, rest_) && !last_) return false;
    notes_.bare_array = rest_[0] == '[';
    if (notes_.bare_array) return Enter(Place::kEvents, 1);
    return Enter(rest_[0] == '{' ? Place::kMembers : Place::kNotJson, 1);
  }

  // The text that one event or member may take.
  absl::string_view Piece() const { return rest_.substr(0, kMaxEventBytes); }
  bool PieceIsFull() const { return rest_.size() >= kMaxEventBytes; }
  bool MustWait(const Mended& piece) const {
    return piece.outcome == Mended::kCut && !last_ && !PieceIsFull();
  }

  bool NextMember() {
    if (rest_[0] == ',') return Advance(1);
    if (rest_[0] == '}') return Enter(Place::kEnd, 1);
    if (rest_[0] != '"') return Lose(Fault::kBadMember, 0);
    const absl::string_view piece = Piece();
    const size_t key_end = std::min(piece.find('"', 1), piece.size() - 1);
    const size_t colon = SkipJsonSpace(piece, key_end + 1);
    if (colon < piece.size() && piece[colon] != ':') return Lose(Fault::kBadMember, 1);
    const absl::string_view key = piece.substr(1, key_end - 1);
    const size_t value_at = SkipJsonSpace(piece, std::min(colon + 1, piece.size()));
    const absl::string_view value = piece.substr(value_at);
    if (key == "traceEvents" && absl::StartsWith(value, "[")) {
      return Enter(Place::kEvents, value_at + 1);
    }

    mended_.clear();
    const Mended mended = MendValue(value, &mended_);
    if (MustWait(mended)) return false;
    if (mended.outcome == Mended::kWhole) {
      notes_.AddMember(key, mended_);
      return Advance(value_at + mended.size);
    }
    const bool cut = mended.outcome == Mended::kCut && !PieceIsFull();
    return Lose(cut ? Fault::kCutMember : Fault::kBadMember, 1);
  }

  bool NextEvents() {
    if (rest_[0] == ',') return Advance(1);
    if (rest_[0] == ']') return Enter(Place::kMembers, 1);
    if (rest_[0] != '{') {
      ++notes_.strangers;
      return Lose(Fault::kBadEvent, 0);
    }
    return cursor_.offset < careful_until_ ? MendOneEvent() : DecodeWindow();
  }

  bool DecodeWindow() {
    const absl::string_view window = Window();
    const size_t size = Decode(window, /*known_valid=*/false);
    Advance(size);
    if (size == window.size()) {
      window_bytes_ = std::min(2 * window_bytes_, kMaxWindowBytes);
    } else {
      // Mending a share of what was tried keeps the wasted work linear.
      careful_until_ = cursor_.offset + std::max(kMinWindowBytes, window.size() / 8);
      window_bytes_ = kMinWindowBytes;
    }
    return true;
  }

  // Whole events if the guess is right, without the comma after the last.
  absl::string_view Window() const {
    size_t end = absl::string_view::npos;
    for (size_t size = window_bytes_; size < rest_.size(); size *= 2) {
      end = GuessLastEventStart(rest_.substr(0, size));
      if (end != absl::string_view::npos) break;
    }
    const absl::string_view window = rest_.substr(0, end);
    return window.substr(0, window.find_last_not_of(" \t\r\n,") + 1);
  }

  size_t Decode(absl::string_view text, bool known_valid) {
    return decoder_.Decode(text, cursor_.offset, known_valid, [&](const TraceEvent& event) {
      if (event.phase != 0) {
        ++notes_.events;
        visit_(event);
      } else {
        ++notes_.strangers;
        notes_.diagnostics.Add(chrome_diagnostics::kMissingPhase, {event.offset});
      }
    });
  }

  Mended MendNextEvent() {
    mended_.clear();
    return MendEvent(Piece(), !last_ && !PieceIsFull(), &mended_);
  }

  bool MendOneEvent() {
    const Mended event = MendNextEvent();
    if (MustWait(event)) return false;
    if (event.outcome == Mended::kCut) {
      return Lose(PieceIsFull() ? Fault::kHugeEvent : Fault::kCutEvent, 1);
    }
    if (event.outcome == Mended::kBroken || Decode(mended_, /*known_valid=*/true) == 0)
      return Lose(Fault::kBadEvent, 1);
    const auto note = [&](bool repaired, const DiagnosticKind& kind) {
      if (repaired) notes_.diagnostics.Add(kind, {cursor_.offset});
    };
    note(event.invalid_utf8, text_diagnostics::kInvalidUtf8);
    note(event.control_byte, chrome_diagnostics::kControlByte);
    note(event.invalid_escape, chrome_diagnostics::kInvalidEscape);
    note(event.unescaped_quote, chrome_diagnostics::kUnescapedQuote);
    return Advance(event.size);
  }

  bool Search() {
    if (rest_[0] == '"') {
      if (rest_.size() < kLongestTopLevelKey && !last_) return false;
      if (OpensWithTopLevelKey(rest_)) return Resume(Place::kMembers);
    } else if (rest_[0] == '{' && cursor_.has_event_list) {
      const Mended event = MendNextEvent();
      if (MustWait(event)) return false;
      if (event.outcome == Mended::kWhole && event.has_phase) return Resume(Place::kEvents);
    }
    const auto next =
        std::find_if(rest_.begin() + 1, rest_.end(), [](char c) { return c == '"' || c == '{'; });
    const absl::string_view passed = rest_.substr(0, next - rest_.begin());
    cursor_.after_brace = passed[passed.find_last_not_of(" \t\r\n")] == '}';
    return Advance(passed.size());
  }

  bool Resume(Place place) {
    const bool only_member = place == Place::kMembers && (cursor_.fault == Fault::kBadMember ||
                                                          cursor_.fault == Fault::kCutMember);
    notes_.diagnostics.Add(
        only_member ? chrome_diagnostics::kBadTopLevelValue : KindOfLoss(cursor_.fault),
        {cursor_.fault_offset});
    return Enter(place, 0);
  }

  EventDecoder& decoder_;
  std::string& mended_;
  absl::string_view rest_;
  const bool last_;
  TraceCursor& cursor_;
  TraceNotes& notes_;
  const TraceEventVisitor visit_;
  size_t window_bytes_ = kMaxWindowBytes;
  uint64_t careful_until_ = 0;  // Events that start before this offset are mended one by one.
};

void TraceParser::Parse(absl::string_view text, bool last, TraceCursor& cursor, TraceNotes& notes,
                        TraceEventVisitor visit) {
  Stretch(*this, text, last, cursor, notes, visit).Parse();
}

size_t GuessLastEventStart(absl::string_view text) {
  while (const void* found = memrchr(text.data(), '{', text.size())) {
    const size_t brace = static_cast<const char*>(found) - text.data();
    absl::string_view own_keys = text.substr(brace);
    own_keys = own_keys.substr(0, own_keys.find('}'));
    text = text.substr(0, brace);
    const auto before = std::find_if_not(text.rbegin(), text.rend(), IsJsonSpace);
    if (before != text.rend() && (*before == ',' || *before == '}') &&
        (absl::StrContains(own_keys, "\"ph\"") || absl::StrContains(own_keys, "\"args\""))) {
      return brace;
    }
  }
  return absl::string_view::npos;
}

absl::Status ConcludeTrace(const TraceCursor& cursor, TraceNotes& notes) {
  if (const absl::string_view cause = WhyNoTrace(cursor, notes); !cause.empty()) {
    return absl::InvalidArgumentError(cause);
  }
  if (cursor.place == Place::kLost) {
    ConcludeLost(cursor, notes);
  } else if (cursor.place != Place::kEnd && !notes.bare_array) {
    notes.diagnostics.Add(trace_diagnostics::kCutShort, {cursor.offset});
  }
  return absl::OkStatus();
}

}  // namespace tracectl
