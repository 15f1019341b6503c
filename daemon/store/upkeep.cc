#include "daemon/store/upkeep.h"

#include <algorithm>
#include <tuple>
#include <vector>

namespace tracectl {
namespace {

constexpr uint64_t kMaxMergedBytes = 16 << 20;
// A merged segment holds at most this share of what retention keeps.
constexpr int kRetentionSteps = 16;
// Linux allows a process 65,530 mappings.
constexpr size_t kMaxSegmentFiles = 50'000;
// Of each log of a running job, at least this much goes last: some thousands of events.
constexpr uint64_t kLatestBytes = 256 << 10;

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

absl::flat_hash_set<uint64_t> PickExpired(std::span<const RetainedSource> sources,
                                          const RetentionLimits& limits) {
  enum class Goes : uint8_t { kAnyway, kByAge, kLast };
  std::vector<std::tuple<Goes, int64_t, uint64_t, const StoredSegment*>> queue;
  uint64_t bytes = 0;
  size_t files = 0;
  for (const RetainedSource& source : sources) {
    const uint64_t bytes_before = bytes;
    for (size_t i = source.segments.size(); i-- > 0;) {
      const StoredSegment& segment = source.segments[i];
      Goes goes =
          source.running && bytes - bytes_before < kLatestBytes ? Goes::kLast : Goes::kByAge;
      if (segment.last_stored_ns < limits.stored_since_ns ||
          (i == 0 && segment.bytes() > limits.max_bytes)) {
        goes = Goes::kAnyway;
      }
      queue.emplace_back(goes, segment.last_stored_ns, i, &segment);
      bytes += segment.bytes();
      files += segment.file != nullptr;
    }
  }
  std::ranges::sort(queue);
  absl::flat_hash_set<uint64_t> expired;
  for (const auto& [goes, stored_ns, place, segment] : queue) {
    if (goes != Goes::kAnyway && bytes <= limits.max_bytes && files <= limits.max_files) break;
    expired.insert(segment->id);
    bytes -= segment->bytes();
    files -= segment->file != nullptr;
  }
  return expired;
}

}  // namespace tracectl
