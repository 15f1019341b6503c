#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Returns `bytes` with U+FFFD for each byte that is not part of valid UTF-8. Protocol Buffers
// refuse a message with an invalid string, so all text from users' files passes through here.
std::string ToValidUtf8(absl::string_view bytes);

// Valid UTF-8 in a form for comparing without regard to case.
std::string FoldCase(absl::string_view text);

// The longest prefix of `text` that has at most `max_bytes` and splits no character.
absl::string_view Utf8Prefix(absl::string_view text, size_t max_bytes);

// Up to `max_bytes` of any bytes, made valid.
inline std::string ValidUtf8Prefix(absl::string_view bytes, size_t max_bytes) {
  return ToValidUtf8(Utf8Prefix(bytes, max_bytes));
}

}  // namespace tracectl
