#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/perfetto/interned_names.h"
#include "daemon/formats/perfetto/track_tree.h"

namespace tracectl::perfetto {

// An event with all that it takes from the packets before it, so that any thread can decode it.
struct PlacedEvent {
  enum Kind : uint8_t { kBegin, kEnd, kSlice, kInstant, kSample, kGpuWork };

  Kind kind = kInstant;
  uint64_t offset = 0;
  int64_t time_ns = 0;
  int64_t dur_ns = 0;  // Of a slice or a GPU's work.
  double value = 0;    // Of a sample.
  uint64_t track_uuid = 0;
  const Place* place = nullptr;
  const InternedNames* names = nullptr;  // Null if its sequence has none.
  absl::string_view message;             // Its TrackEvent or GpuRenderStageEvent.
};

struct PlacedEvents {
  std::vector<PlacedEvent> events;
  std::vector<std::shared_ptr<const InternedNames>> names;  // Keeps those of the events.
};

}  // namespace tracectl::perfetto
