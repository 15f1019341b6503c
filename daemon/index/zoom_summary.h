#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "daemon/model/event.h"

namespace tracectl {

// At zoom level `shift`, time is cut into buckets of 2^shift ns, and an event belongs to the bucket
// start_ns >> shift. This is what a viewport shows for the events of one lane in one bucket.
struct Bucket {
  // The longest event, the first of equals; of counter samples, the last.
  int64_t start_ns = 0;
  int64_t payload = 0;
  uint32_t label = 0;
  uint32_t count = 0;
  // Counters only.
  double minimum = 0;
  double maximum = 0;

  static Bucket Of(EventKind kind, const Row& row) {
    const double value = kind == EventKind::kCounter ? row.value() : 0;
    return {row.start_ns, row.payload, row.label, 1, value, value};
  }

  // Takes in the events of `other`, which come later in the file if starts are equal.
  void Absorb(EventKind kind, const Bucket& other) {
    count += other.count;
    bool shows_other = false;
    if (kind == EventKind::kCounter) {
      minimum = std::min(minimum, other.minimum);
      maximum = std::max(maximum, other.maximum);
      shows_other = other.start_ns >= start_ns;
    } else {
      // As unsigned numbers, an open slice is the longest.
      shows_other = other.payload == payload
                        ? other.start_ns < start_ns
                        : static_cast<uint64_t>(other.payload) > static_cast<uint64_t>(payload);
    }
    if (shows_other) {
      start_ns = other.start_ns;
      payload = other.payload;
      label = other.label;
    }
  }

  bool operator==(const Bucket&) const = default;
};

// Only buckets with this many events are stored, so the summary is a small part of the rows and yet
// no bucket costs more than this many rows to read.
inline constexpr uint32_t kDenseBucketRows = 8;

struct DenseBucket {
  uint32_t first_row = 0;
  Bucket bucket;
};

// The dense buckets of some rows, at every zoom level.
struct ZoomSummary {
  // levels[i] is for shift first_shift + i, in time order. Lower levels have no dense bucket, and
  // higher ones would equal the last.
  uint32_t first_shift = 0;
  std::vector<std::vector<DenseBucket>> levels;
};

// `rows` are sorted by start. O(n) for evenly spread rows.
ZoomSummary BuildZoomSummary(EventKind kind, std::span<const Row> rows);

}  // namespace tracectl
