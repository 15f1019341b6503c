#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "daemon/model/diagnostics.h"

// The limits and diagnostics of traces in Protocol Buffers. docs/traces.md lists them too.

namespace tracectl::wire {

// Of one event, packet or entry of a table, and of what one packet inflates to.
inline constexpr size_t kMaxMessageBytes = 64 << 20;

inline constexpr DiagnosticKind kDamagedMessage = {
    "damaged_message", Severity::kSkipped,
    "a part of the file is no valid Protocol Buffer, so events may be missing or wrong; copy the "
    "trace again"};
inline constexpr DiagnosticKind kMessageTooLarge = {
    "event_too_large", Severity::kSkipped, "an event or a packet of over 64 MiB was skipped"};
inline constexpr DiagnosticKind kArgsTooLarge = {"args_too_large", Severity::kNote,
                                                 "an event's args were cut at 1 MiB or 64 levels"};
inline constexpr DiagnosticKind kUnknownName = {
    "unknown_name", Severity::kNote, "an event refers to a name that the file does not define"};

// Noting damage is slow, and a file with this much is no trace any more.
inline absl::Status CheckDamage(uint64_t places) {
  constexpr uint64_t kMaxPlaces = 100'000;
  if (places <= kMaxPlaces) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("it is damaged in more than the limit of ",
                                                 kMaxPlaces, " places; copy the trace again"));
}

// For the tables that events refer to, which stay on the heap.
inline absl::Status CheckTableBytes(uint64_t bytes) {
  if (bytes <= uint64_t{512} << 20) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "its tables of names and tracks take more than the limit of 512 MiB; record a shorter trace");
}

// Compression, and events that refer to long texts, both make much of little.
inline absl::Status CheckExpansion(uint64_t from_bytes, uint64_t to_bytes) {
  constexpr uint64_t kMaxFactor = 250;
  if (to_bytes <= kMaxMessageBytes + kMaxFactor * from_bytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("its events expand to more than the limit of ", kMaxFactor,
                   " times their size, which no profiler's do; record the trace again"));
}

}  // namespace tracectl::wire
