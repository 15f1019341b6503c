#pragma once

#include <cstddef>

namespace tracectl {

// A longer line is skipped and counted.
inline constexpr size_t kMaxLogLineBytes = 1 << 20;
// Longer text is cut: an event's copy of a line, and a name or a remembered value.
inline constexpr size_t kMaxQuotedLineBytes = 4096;
inline constexpr size_t kMaxLogNameBytes = 256;

// For one log.
inline constexpr size_t kMaxLogTracks = 65'536;  // Also bounds writers and paired names.
inline constexpr size_t kMaxOpenLogSlices = 100'000;
inline constexpr size_t kMaxLiveAllocations = 1'000'000;
inline constexpr size_t kMaxFieldsPerLine = 1000;

}  // namespace tracectl
