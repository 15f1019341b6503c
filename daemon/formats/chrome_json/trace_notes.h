#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "daemon/model/diagnostics.h"

namespace tracectl {

// What a stretch of a trace says besides its events.
struct TraceNotes {
  // Notes a top-level member. `value` is valid JSON.
  void AddMember(absl::string_view key, absl::string_view value);
  // Adds the notes of the text that follows.
  void Merge(const TraceNotes& later);
  // What wrote the trace, for people.
  absl::string_view Reader() const;

  bool bare_array = false;       // The text opens with `[`.
  bool kineto = false;           // It has a key that only Kineto writes.
  bool own_output = false;       // tracectl wrote it.
  bool execution_trace = false;  // It has the key that PyTorch's execution traces open with.
  uint64_t events = 0;           // Objects in the event list that have `ph`.
  uint64_t strangers = 0;        // Whatever else is there, `{}` aside.
  absl::string_view profiler;    // If the names of its processes tell.
  std::optional<int64_t> base_ns;
  std::optional<int32_t> rank;
  std::string host;
  Diagnostics diagnostics;
};

// Whether `text` opens with a quoted key that traces have at their top level.
bool OpensWithTopLevelKey(absl::string_view text);
inline constexpr size_t kLongestTopLevelKey = 32;

}  // namespace tracectl
