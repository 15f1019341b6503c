#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/container/flat_hash_set.h"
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

struct RetentionLimits {
  uint64_t max_bytes = 0;
  size_t max_files = 0;
  int64_t stored_since_ns = kMinTime;

  // Zero is no limit.
  static RetentionLimits At(absl::Time now, uint64_t retention_bytes,
                            absl::Duration retention_time);
};

struct RetainedSource {
  std::span<const StoredSegment> segments;  // Oldest first.
  bool running = false;                     // It is a log of a job that may still be running.
};

// Returns the ids of the segments that must go for the rest to be within `limits`. Those that were
// stored first go first. But a file too large to be kept goes before it can push others out, and
// the latest events of running jobs, which tell whether they hang, go last.
absl::flat_hash_set<uint64_t> PickExpired(std::span<const RetainedSource> sources,
                                          const RetentionLimits& limits);

}  // namespace tracectl
