#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/model/event.h"
#include "daemon/model/source_info.h"

// The API's opaque keys and ids. Each starts with its source's key, which is how a cluster routes
// them, and source keys sort as their ids do.

namespace tracectl {

std::string SourceKey(uint64_t source);
std::string ProcessKey(uint64_t source, uint32_t process);
std::string TrackKey(uint64_t source, uint32_t track);

// The source of any key or id.
std::optional<uint64_t> SourceOfKey(absl::string_view key);

struct TrackRef {
  uint64_t source = 0;
  uint32_t track = 0;
};
std::optional<TrackRef> ParseTrackKey(absl::string_view key);

struct EventId {
  uint64_t source = 0;
  uint32_t generation = 0;
  EventKey key;

  bool operator==(const EventId&) const = default;
};

inline EventId IdOf(const SourceInfo& source, uint32_t track, const Row& row) {
  return {source.id, source.generation, {track, row.start_ns, row.ordinal}};
}

// Replaces `out`, reusing its memory.
void FormatEventId(const EventId& id, std::string* out);
absl::StatusOr<EventId> ParseEventId(absl::string_view text);

// An event's place in the order of the Query call.
struct QueryOrder {
  int64_t start_ns = 0;
  uint64_t source = 0;
  uint64_t ordinal = 0;
  uint32_t track = 0;

  auto operator<=>(const QueryOrder&) const = default;
};

inline QueryOrder OrderOf(const EventId& id) {
  return {id.key.start_ns, id.source, id.key.ordinal, id.key.track};
}

}  // namespace tracectl
