#include "daemon/store/upkeep.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <vector>

namespace tracectl {
namespace {

constexpr uint64_t kMaxMergedBytes = 16 << 20;
// Retention drops whole segments, so a merged one holds at most this share of what retention keeps.
constexpr int kRetentionSteps = 16;
// Linux allows a process 65,530 mappings.
constexpr size_t kMaxSegmentFiles = 50'000;
// Of each log of a running job, at least this much goes last: some thousands of events.
constexpr uint64_t kLatestBytes = 256 << 10;

// Sizes within a factor of eight are alike.
int SizeClass(const StoredSegment& segment) {
  return static_cast<int>(std::bit_width(segment.bytes()) - 1) / 3;
}

}  // namespace

MergeLimits MergeLimitsFor(const Retention& retention) {
  return {std::min(kMaxMergedBytes, retention.max_bytes / kRetentionSteps),
          retention.max_age_ns / kRetentionSteps};
}

std::span<const StoredSegment> PickMerge(std::span<const StoredSegment> segments,
                                         const MergeLimits& limits) {
  constexpr size_t kEnoughAlike = 8;
  constexpr size_t kEnoughOfAnySize = 24;
  for (size_t end = segments.size(); end >= kEnoughAlike; --end) {
    const StoredSegment& newest = segments[end - 1];
    size_t begin = end;
    size_t alike = 0;
    for (uint64_t bytes = 0; begin > 0; --begin) {
      const StoredSegment& older = segments[begin - 1];
      bytes += older.bytes();
      if (SizeClass(older) > SizeClass(newest) || bytes > limits.max_bytes ||
          newest.last_stored_ns - older.first_stored_ns > limits.max_span_ns) {
        break;
      }
      alike += SizeClass(older) == SizeClass(newest);
    }
    if (alike >= kEnoughAlike || end - begin >= kEnoughOfAnySize) {
      return segments.subspan(begin, end - begin);
    }
  }
  return {};
}

absl::flat_hash_set<uint64_t> PickExpired(std::span<const RetainedSource> sources,
                                          const Retention& retention, int64_t now_ns) {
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
      if (now_ns - segment.last_stored_ns > retention.max_age_ns ||
          (i == 0 && segment.bytes() > retention.max_bytes)) {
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
    if (goes != Goes::kAnyway && bytes <= retention.max_bytes && files <= kMaxSegmentFiles) break;
    expired.insert(segment->id);
    bytes -= segment->bytes();
    files -= segment->file != nullptr;
  }
  return expired;
}

}  // namespace tracectl
