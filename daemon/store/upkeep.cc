#include "daemon/store/upkeep.h"

#include <algorithm>

namespace tracectl {
namespace {

constexpr uint64_t kMaxMergedBytes = 16 << 20;
// A merged segment holds at most this share of what retention keeps.
constexpr int kRetentionSteps = 16;
// Linux allows a process 65,530 mappings.
constexpr size_t kMaxSegmentFiles = 50'000;

}  // namespace

MergeLimits MergeLimits::Under(uint64_t retention_bytes, absl::Duration retention_time) {
  MergeLimits limits{.max_bytes = kMaxMergedBytes, .max_span_ns = kMaxTime};
  if (retention_bytes > 0) {
    limits.max_bytes = std::min(limits.max_bytes, retention_bytes / kRetentionSteps);
  }
  if (retention_time > absl::ZeroDuration()) {
    limits.max_span_ns = absl::ToInt64Nanoseconds(retention_time / kRetentionSteps);
  }
  return limits;
}

RetentionLimits RetentionLimits::At(absl::Time now, uint64_t retention_bytes,
                                    absl::Duration retention_time) {
  RetentionLimits limits{.max_bytes = retention_bytes > 0 ? retention_bytes : UINT64_MAX,
                         .max_files = kMaxSegmentFiles};
  if (retention_time > absl::ZeroDuration()) {
    limits.stored_since_ns = absl::ToUnixNanos(now - retention_time);
  }
  return limits;
}

std::span<const StoredSegment> PickMerge(std::span<const StoredSegment> segments,
                                         const MergeLimits& limits) {
  constexpr size_t kMinInputs = 4;
  for (size_t end = segments.size(); end >= kMinInputs; --end) {
    const StoredSegment& newest = segments[end - 1];
    size_t begin = end - 1;
    uint64_t bytes = newest.bytes();
    // An older segment joins only if that makes it half as large again, which bounds rewriting.
    for (; begin > 0; --begin) {
      const StoredSegment& older = segments[begin - 1];
      if (older.bytes() > 2 * bytes || bytes + older.bytes() > limits.max_bytes ||
          newest.last_stored_ns - older.first_stored_ns > limits.max_span_ns) {
        break;
      }
      bytes += older.bytes();
    }
    if (end - begin >= kMinInputs) return segments.subspan(begin, end - begin);
  }
  return {};
}

SegmentAge PickExpired(std::vector<const StoredSegment*> segments, const RetentionLimits& limits) {
  uint64_t bytes = 0;
  size_t files = 0;
  for (const StoredSegment* segment : segments) {
    bytes += segment->bytes();
    files += segment->file != nullptr;
  }
  const auto within_limits = [&] { return bytes <= limits.max_bytes && files <= limits.max_files; };
  SegmentAge cutoff{.stored_ns = limits.stored_since_ns};
  if (within_limits()) return cutoff;

  std::ranges::sort(segments, {}, [](const auto* segment) { return SegmentAge::Of(*segment); });
  for (const StoredSegment* segment : segments) {
    if (within_limits()) break;
    bytes -= segment->bytes();
    files -= segment->file != nullptr;
    cutoff = std::max(cutoff, SegmentAge::Of(*segment));
  }
  return cutoff;
}

}  // namespace tracectl
