#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

// Rewrites JSON as profilers really write it into valid JSON on one line. Bare words become
// strings, missing values null, and spare commas go. Control bytes are escaped and invalid UTF-8
// becomes U+FFFD. A string with an invalid escape is taken literally. Numbers keep their digits.
//
// Each function reads one value from the very start of `text`, in linear time. It appends to `out`
// only if the value is whole.

namespace tracectl {

// Args that nest deeper are kept as text.
inline constexpr int kMaxJsonDepth = 256;

struct Mended {
  enum Outcome : uint8_t {
    kWhole,
    kCut,  // The text ends before the value does.
    kBroken,
  };

  Outcome outcome = kBroken;
  size_t size = 0;         // Of a whole value, in `text`.
  bool has_phase = false;  // It is an event with a `ph` key.
  bool bare_word = false;
  // What was wrong with strings outside args.
  bool invalid_utf8 = false;
  bool control_byte = false;
  bool invalid_escape = false;
  bool unescaped_quote = false;
};

Mended MendValue(absl::string_view text, std::string* out);

// Like MendValue(), but string values may also hold unescaped quotes.
Mended MendArgs(absl::string_view text, std::string* out);

// Reads the object that opens `text` as a trace event, whose name and args may hold unescaped
// quotes. A torn event is broken, and never swallows the next one. With `more_text`, it is cut if
// text that follows could still make it whole.
Mended MendEvent(absl::string_view text, bool more_text, std::string* out);

// Appends {"raw":"`args`"}, for args that are beyond repair.
void AppendRawArgs(absl::string_view args, std::string* out);

}  // namespace tracectl
