#include "daemon/formats/chrome_json/json_mender.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "daemon/formats/chrome_json/json_tokens.h"
#include "util/text/json_text.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// The UTF-16 unit of the \uXXXX escape that opens `text`, or -1.
int EscapedUnit(absl::string_view text) {
  if (text.size() < 6 || !absl::StartsWith(text, "\\u")) return -1;
  uint16_t unit = 0;
  return std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4 ? unit : -1;
}

// Copies lazily: valid text is only scanned, and appended in one piece at the next repair.
class Mender {
 public:
  // How to read an event. Each is tried only if the one before fails.
  enum class Reading : uint8_t { kPlain, kLiteralName, kRawArgs };

  Mender(absl::string_view text, std::string* out)
      : begin_(text.data()), end_(begin_ + text.size()), out_(out), out_size_(out->size()) {}

  Mended ReadValue(bool in_args) {
    in_args_ = in_args;
    return Finish(Value('}'));
  }

  Mended ReadEvent(Reading reading) {
    return Finish(Items('}', [&] { return EventMember(reading); }));
  }

 private:
  // The methods below return false on failure. The value is cut if at_ is then at the end.
  Mended Finish(bool whole) {
    if (!whole) {
      out_->resize(out_size_);
      result_.outcome = at_ == end_ ? Mended::kCut : Mended::kBroken;
      return result_;
    }
    out_->append(copied_, at_ - copied_);
    result_.outcome = Mended::kWhole;
    result_.size = at_ - begin_;
    return result_;
  }

  absl::string_view Rest(const char* from) const {
    return {from, static_cast<size_t>(end_ - from)};
  }

  const char* AfterSpace(const char* from) const { return from + SkipJsonSpace(Rest(from), 0); }

  // Leaves the next `size` bytes out, so that the caller can append something in their place.
  absl::string_view Drop(size_t size) {
    out_->append(copied_, at_ - copied_);
    copied_ = at_ += size;
    return {at_ - size, size};
  }

  void QuoteNext(size_t size) { AppendJsonString(ToValidUtf8(Drop(size)), out_); }

  void Note(bool& repair) const { repair |= !in_args_; }

  // False at the end of the text. A single blank stays, which spares most args any copying.
  bool SkipSpace() {
    if (end_ - at_ >= 2 && at_[0] == ' ' && at_[1] > ' ') ++at_;
    if (at_ != end_ && IsJsonSpace(*at_)) Drop(AfterSpace(at_) - at_);
    return at_ != end_;
  }

  // `close` ends the container that the value is in.
  bool Value(char close) {
    if (!SkipSpace()) return false;
    if (*at_ == '"') return String(close);
    return *at_ == '{' || *at_ == '[' ? Container() : Word();
  }

  bool Container() {
    if (++depth_ > kMaxJsonDepth) return false;
    const bool whole = *at_ == '{' ? Items('}', [&] { return Key() && Value('}'); })
                                   : Items(']', [&] { return Value(']'); });
    --depth_;
    return whole;
  }

  template <typename ReadItem>
  bool Items(char close, ReadItem read_item) {
    ++at_;
    for (bool after_item = false; SkipSpace();) {
      if (*at_ == close) {
        ++at_;
        return true;
      }
      if (*at_ != ',') {
        if (after_item || !read_item()) return false;
        after_item = true;
      } else if (const char* next = AfterSpace(at_ + 1);
                 after_item && next != end_ && *next != ',' && *next != close) {
        ++at_;
        after_item = false;
      } else {
        Drop(1);
      }
    }
    return false;
  }

  bool Key() {
    if (*at_ != '"' || !String(':') || !SkipSpace() || *at_ != ':') return false;
    ++at_;
    return true;
  }

  bool Word() {
    const char* stop = at_;
    while (stop != end_ && !EndsWord(*stop)) ++stop;
    if (stop == end_) return RunOut();
    while (stop != at_ && stop[-1] == ' ') --stop;
    if (stop == at_) {
      if (*at_ != ',' && *at_ != '}') return false;
      Drop(0);
      out_->append("null");
    } else if (SkipScalar(at_) == stop) {
      at_ = stop;
    } else {
      result_.bare_word = true;
      QuoteNext(stop - at_);
    }
    return true;
  }

  bool EndsWord(uint8_t c) const {
    return c == ',' || c < ' ' || c == '}' || c == ']' || c == '"' || c == '{' || c == '[' ||
           (!in_args_ && (c == ' ' || c == ':'));
  }

  bool RunOut() {
    at_ = end_;
    return false;
  }

  // `close` is ':' for a key.
  bool String(char close) {
    const char* stop = SkipPlainText(at_ + 1, end_);
    if (stop == end_ || *stop != '"' || !MayEndString(stop, close)) return OddString(close);
    at_ = stop + 1;
    return true;
  }

  bool MayEndString(const char* quote, char close) const {
    return !in_args_ || close == ':' || IsFollowedByJson(quote, close);
  }

  bool IsFollowedByJson(const char* quote, char close) const {
    const char* next = AfterSpace(quote + 1);
    if (next == end_ || *next == close) return true;
    if (*next != ',') return false;
    next = AfterSpace(next + 1);
    return close == ']' || next == end_ || *next == '"' || *next == '}' || *next == ',';
  }

  bool OddString(char close) {
    Drop(0);
    const char* const open = at_++;
    const size_t out_size = out_->size();
    while ((at_ = SkipPlainText(at_, end_)) != end_ && *at_ != '"') {
      if (IsZeroed(at_)) return false;
      if (*at_ != '\\') {
        OddBytes();
      } else if (!Escape()) {
        break;
      }
    }
    if (at_ == end_) return false;
    if (*at_ == '"' && MayEndString(at_, close)) {
      ++at_;
      return true;
    }
    Note(result_.invalid_escape);
    out_->resize(out_size);
    copied_ = at_ = open;
    return LiteralString([&](const char* quote) {
      return (!in_args_ && quote[-1] != '\\') || IsFollowedByJson(quote, close);
    });
  }

  // No profiler writes two NULs into a string, but a lost write leaves many.
  bool IsZeroed(const char* at) const { return at[0] == 0 && at + 1 != end_ && at[1] == 0; }

  void OddBytes() {
    const char* stop = std::find_if(at_, end_, [](uint8_t c) { return c < 0x80; });
    if (stop == at_) {
      Note(result_.control_byte);
      std::string quoted;
      AppendJsonString(Drop(1), &quoted);
      out_->append(quoted, 1, quoted.size() - 2);
      return;
    }
    const absl::string_view bytes = Drop(stop - at_);
    const std::string valid = ToValidUtf8(bytes);
    if (valid != bytes) Note(result_.invalid_utf8);
    out_->append(valid);
  }

  bool Escape() {
    if (at_ + 1 == end_) return RunOut();
    if (absl::StrContains("\"\\/bfnrt", at_[1])) {
      at_ += 2;
      return true;
    }
    const int unit = EscapedUnit(Rest(at_));
    if (unit < 0) return false;
    if ((unit & 0xF800) != 0xD800) {
      at_ += 6;
    } else if (unit < 0xDC00 && (EscapedUnit(Rest(at_ + 6)) & 0xFC00) == 0xDC00) {
      at_ += 12;
    } else {  // Half of a surrogate pair.
      Note(result_.invalid_utf8);
      Drop(6);
      out_->append("\uFFFD");
    }
    return true;
  }

  // Guesses stop at another event's keys. That also keeps the search for an event linear.
  bool IsEventKey(const char* at) const {
    if (*at != '"') return false;
    absl::string_view rest = Rest(at + 1);
    if (!absl::ConsumePrefix(&rest, "ph\"") && !absl::ConsumePrefix(&rest, "args\"")) return false;
    return absl::StartsWith(Rest(AfterSpace(rest.data())), ":");
  }

  // Takes the text from the quote at at_ to the first one that `closes`, byte for byte.
  template <typename Closes>
  bool LiteralString(Closes closes) {
    for (const char* stop = at_ + 1; stop != end_; ++stop) {
      if (IsZeroed(stop) || IsEventKey(stop)) return false;
      if (*stop != '"' || !closes(stop)) continue;
      Drop(1);
      QuoteNext(stop - at_);
      Drop(1);
      return true;
    }
    return RunOut();
  }

  bool EventMember(Reading reading) {
    const absl::string_view member = Rest(at_);
    if (!Key() || !SkipSpace()) return false;
    if (absl::StartsWith(member, "\"ph\"")) result_.has_phase = true;
    if (absl::StartsWith(member, "\"args\"")) {
      in_args_ = true;
      const bool whole = reading == Reading::kRawArgs && *at_ == '{' ? RawArgs() : Value('}');
      in_args_ = false;
      return whole;
    }
    const bool literal_name = reading == Reading::kLiteralName && result_.has_phase &&
                              absl::StartsWith(member, "\"name\"") && *at_ == '"';
    return literal_name ? KinetoName() : Value('}');
  }

  // Kineto pastes names unescaped, and writes `pid` right after them.
  bool KinetoName() {
    result_.unescaped_quote = true;
    return LiteralString([&](const char* quote) {
      const char* comma = AfterSpace(quote + 1);
      return comma != end_ && *comma == ',' &&
             absl::StartsWith(Rest(AfterSpace(comma + 1)), "\"pid\":");
    });
  }

  // Takes whatever has balanced brackets, as simdjson does when it skips a value.
  bool RawArgs() {
    bool in_string = false;
    bool escaped = false;
    size_t depth = 0;
    for (const char* stop = at_; stop != end_; ++stop) {
      if (*stop == 0 || IsEventKey(stop)) return false;
      if (*stop == '"' && !escaped) in_string = !in_string;
      escaped = *stop == '\\' && !escaped;
      if (in_string) continue;
      if (*stop == '{' || *stop == '[') ++depth;
      if ((*stop == '}' || *stop == ']') && --depth == 0) {
        AppendRawArgs(Drop(stop + 1 - at_), out_);
        return true;
      }
    }
    return RunOut();
  }

  const char* const begin_;
  const char* const end_;
  const char* at_ = begin_;
  const char* copied_ = begin_;  // The text from here to at_ is valid, and not yet in out_.
  std::string* const out_;
  const size_t out_size_;
  int depth_ = 0;
  bool in_args_ = false;
  Mended result_;
};

}  // namespace

Mended MendValue(absl::string_view text, std::string* out) {
  return Mender(text, out).ReadValue(/*in_args=*/false);
}

Mended MendArgs(absl::string_view text, std::string* out) {
  return Mender(text, out).ReadValue(/*in_args=*/true);
}

Mended MendEvent(absl::string_view text, bool more_text, std::string* out) {
  const Mended plain = Mender(text, out).ReadEvent(Mender::Reading::kPlain);
  if (plain.outcome == Mended::kWhole || (plain.outcome == Mended::kCut && more_text)) return plain;
  for (const auto reading : {Mender::Reading::kLiteralName, Mender::Reading::kRawArgs}) {
    const Mended guess = Mender(text, out).ReadEvent(reading);
    if (guess.outcome == Mended::kWhole || (guess.outcome == Mended::kCut && more_text)) {
      return guess;
    }
  }
  return plain;
}

void AppendRawArgs(absl::string_view args, std::string* out) {
  out->append("{\"raw\":");
  AppendJsonString(ToValidUtf8(args), out);
  out->push_back('}');
}

}  // namespace tracectl
