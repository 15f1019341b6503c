#pragma once

#include "absl/strings/string_view.h"
#include "daemon/formats/log/text/log_limits.h"
#include "util/text/utf8.h"

namespace tracectl {

// Each cuts text to its limit, between characters.

inline absl::string_view AsName(absl::string_view text) {
  return text.size() <= kMaxLogNameBytes ? text : Utf8Prefix(text, kMaxLogNameBytes);
}
inline absl::string_view AsQuote(absl::string_view line) {
  return line.size() <= kMaxQuotedLineBytes ? line : Utf8Prefix(line, kMaxQuotedLineBytes);
}

}  // namespace tracectl
