#pragma once

#include <bit>
#include <compare>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "daemon/model/role.h"
#include "daemon/model/time.h"

namespace tracectl {

// Every event of a track has the same kind.
enum class EventKind : uint8_t { kSlice, kInstant, kCounter };

// The duration of a slice whose end has not arrived.
inline constexpr int64_t kOpenDuration = -1;

// One event with all its text, on its way from a reader to the store. The text is borrowed.
struct Event {
  EventKind kind = EventKind::kSlice;
  uint32_t track = 0;  // Index into its source's tracks.
  // Its place in file order, unique within its source. A slice keeps it when it closes.
  uint64_t ordinal = 0;
  int64_t start_ns = 0;
  int64_t dur_ns = 0;      // Slices only; may be kOpenDuration. start_ns + dur_ns fits an int64.
  double value = 0;        // Counters only; finite.
  absl::string_view name;  // Valid UTF-8.
  absl::string_view category;  // Valid UTF-8.
  absl::string_view args;      // A JSON object as written, unchecked; or empty.
  absl::string_view lines;     // The log lines that it came from, joined by '\n'; or empty.
  Role role = Role::kNone;
};

// The part of an event that is indexed. Its track, and so its kind, is known from where it lies.
struct Row {
  int64_t start_ns = 0;
  // A slice's duration, 0 for an instant, or the bits of a counter's value.
  int64_t payload = 0;
  uint64_t ordinal = 0;
  uint32_t label = 0;  // Index into its segment's labels.

  double value() const { return std::bit_cast<double>(payload); }
  bool operator==(const Row&) const = default;
};

inline int64_t CounterPayload(double value) { return std::bit_cast<int64_t>(value); }

// The order of rows everywhere: by start, with ties in file order.
inline bool StartsBefore(const Row& a, const Row& b) {
  return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : a.ordinal < b.ordinal;
}

// The first time that an event no longer covers. One of no length covers the nanosecond that it
// lies in, so an event overlaps a range exactly if start < range.end && Reach() > range.begin.
inline int64_t Reach(EventKind kind, int64_t start_ns, int64_t payload) {
  if (kind != EventKind::kSlice || payload == 0) return SaturatingAdd(start_ns, 1);
  return payload == kOpenDuration ? kMaxTime : SaturatingAdd(start_ns, payload);
}

// Finds one event within its source.
struct EventKey {
  uint32_t track = 0;
  int64_t start_ns = 0;
  uint64_t ordinal = 0;

  auto operator<=>(const EventKey&) const = default;
};

// An arrow between two slices of one source.
struct Flow {
  EventKey from;
  EventKey to;
  uint32_t label = 0;  // The flow's own name and category.

  auto operator<=>(const Flow&) const = default;
};

}  // namespace tracectl
