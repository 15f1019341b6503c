#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// A larger event is skipped as damage, and a larger top-level value is passed over.
inline constexpr size_t kMaxEventBytes = 32 << 20;

// The instant that Kineto writes for each allocation and free.
inline constexpr absl::string_view kMemoryInstant = "[memory]";

// A member of `args`. A string is decoded, null is empty, and any other value is as written.
struct ArgField {
  absl::string_view key;
  absl::string_view value;
};

// One element of a trace's event list. Its text is borrowed, and valid UTF-8. Strings and numbers
// are alike here, because producers quote whatever they please.
struct TraceEvent {
  uint64_t offset = 0;           // Of its opening brace.
  char phase = 0;                // 0 if there is no `ph`, and '?' if that is not one character.
  bool binds_enclosing = false;  // "bp": "e"
  bool id_is_local = false;      // It came from `id2.local`.
  // Unset if absent, no number or out of range. The trace's base time is not yet added.
  std::optional<int64_t> start_ns;
  std::optional<int64_t> dur_ns;
  absl::string_view name;
  absl::string_view category;
  absl::string_view pid = "0";
  absl::string_view tid = "0";
  absl::string_view id;
  absl::string_view args;  // Unchecked JSON; empty if it is absent, null or has no content.
  absl::string_view role;  // These two are keys of our own: see ChromeTraceWriter.
  absl::string_view lines;
  // Only for the events whose args are data: counters, metadata and memory instants.
  std::span<const ArgField> fields;

  // Empty if there is no such field.
  absl::string_view Field(absl::string_view key) const {
    for (const ArgField& field : fields) {
      if (field.key == key) return field.value;
    }
    return {};
  }
};

using TraceEventVisitor = absl::FunctionRef<void(const TraceEvent&)>;

}  // namespace tracectl
