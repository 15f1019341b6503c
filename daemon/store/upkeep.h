#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/time/time.h"
#include "daemon/store/disk/stored_segment.h"

// Which segments to merge, and which to drop.

namespace tracectl {

struct MergeLimits {
  uint64_t max_bytes = 0;
  // Between the first and the last event stored. Retention drops whole segments, so a merged one
  // must not keep old events for much longer.
  int64_t max_span_ns = 0;

  // For a store with this retention, where zero is no limit.
  static MergeLimits Under(uint64_t retention_bytes, absl::Duration retention_time);
};

// Returns adjacent segments of about one size that are worth merging, or none. Merging until there
// are none leaves O(log n) segments below the limits, and rewrites each event O(log n) times.
std::span<const StoredSegment> PickMerge(std::span<const StoredSegment> segments,
                                         const MergeLimits& limits);

// A segment's place in the order of storing.
struct SegmentAge {
  int64_t stored_ns = kMinTime;
  uint64_t id = 0;

  static SegmentAge Of(const StoredSegment& segment) {
    return {segment.last_stored_ns, segment.id};
  }
  auto operator<=>(const SegmentAge&) const = default;
};

struct RetentionLimits {
  uint64_t max_bytes = 0;
  size_t max_files = 0;
  int64_t stored_since_ns = kMinTime;

  // Zero is no limit.
  static RetentionLimits At(absl::Time now, uint64_t retention_bytes,
                            absl::Duration retention_time);
};

// Returns the age up to which, inclusive, segments must go for the rest to be within `limits`.
SegmentAge PickExpired(std::vector<const StoredSegment*> segments, const RetentionLimits& limits);

}  // namespace tracectl
