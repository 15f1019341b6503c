#pragma once

#include <cstdint>
#include <span>

#include "absl/container/flat_hash_set.h"
#include "daemon/store/disk/stored_segment.h"

// Which segments to merge, and which to drop.

namespace tracectl {

struct Retention {
  uint64_t max_bytes = UINT64_MAX;
  int64_t max_age_ns = kMaxTime;  // Since an event was stored.
};

// Of a merged segment.
struct MergeLimits {
  uint64_t max_bytes = 0;
  int64_t max_span_ns = kMaxTime;  // From when its first events were stored to its last.
};

MergeLimits MergeLimitsFor(const Retention& retention);

// Returns adjacent segments of about one size that are worth merging, or none. Merging until there
// are none leaves O(log n) segments below the largest size, and rewrites an event once each time
// that its segment grows eightfold.
std::span<const StoredSegment> PickMerge(std::span<const StoredSegment> segments,
                                         const MergeLimits& limits);

struct RetainedSource {
  std::span<const StoredSegment> segments;  // Oldest first.
  bool running = false;                     // It is a log of a job that may still be running.
};

// Returns the ids of the segments that must go for the rest to be within `retention`. Those that
// were stored first go first. But a file too large to be kept goes before it can push others out,
// and the latest events of running jobs, which tell whether they hang, go last.
absl::flat_hash_set<uint64_t> PickExpired(std::span<const RetainedSource> sources,
                                          const Retention& retention, int64_t now_ns);

}  // namespace tracectl
