#pragma once

#include <cstddef>

#include "absl/strings/string_view.h"
#include "util/text/utf8.h"

namespace tracectl {

// A longer line is skipped and counted.
inline constexpr size_t kMaxLogLineBytes = 1 << 20;
// Longer text is cut: an event's copy of a line, and a name or a remembered value.
inline constexpr size_t kMaxQuotedLineBytes = 4096;
inline constexpr size_t kMaxLogNameBytes = 256;

// For one log.
inline constexpr size_t kMaxLogTracks = 262'144;  // Also bounds writers and paired names.
inline constexpr size_t kMaxOpenLogSlices = 100'000;
inline constexpr size_t kMaxLiveAllocations = 1'000'000;
inline constexpr size_t kMaxFieldsPerLine = 1000;
inline constexpr size_t kLinesAfterFrame = 16;
inline constexpr int kMaxTracebackFrames = 128;  // Of more, the innermost are kept.
inline constexpr size_t kMaxFigureNames = 256;   // That the general reader makes up from labels.

// Each cuts text to its limit, between characters.
inline absl::string_view AsName(absl::string_view text) {
  return text.size() <= kMaxLogNameBytes ? text : Utf8Prefix(text, kMaxLogNameBytes);
}
inline absl::string_view AsQuote(absl::string_view line) {
  return line.size() <= kMaxQuotedLineBytes ? line : Utf8Prefix(line, kMaxQuotedLineBytes);
}

}  // namespace tracectl
