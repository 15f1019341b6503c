#include "daemon/index/zoom_summary.h"

#include <bit>
#include <iterator>

namespace tracectl {
namespace {

constexpr uint32_t kLevels = 64;

// The lowest shift at which all of `rows` share a bucket.
uint32_t JoiningShift(std::span<const Row> rows) {
  return std::bit_width(static_cast<uint64_t>(rows.front().start_ns ^ rows.back().start_ns));
}

class SummaryBuilder {
 public:
  SummaryBuilder(EventKind kind, const Row* first_row) : kind_(kind), first_row_(first_row) {}

  // `rows` are exactly one bucket, from their joining shift up to but not including `end_shift`.
  Bucket Visit(std::span<const Row> rows, uint32_t end_shift) {
    if (rows.size() < kDenseBucketRows) return Scan(rows);
    const uint32_t shift = JoiningShift(rows);
    const Bucket bucket = shift == 0 ? Scan(rows) : Split(rows, shift);
    for (uint32_t level = shift; level < std::min(end_shift, kLevels); ++level) {
      levels_[level].push_back({static_cast<uint32_t>(rows.data() - first_row_), bucket});
    }
    return bucket;
  }

  ZoomSummary Take(uint32_t end_shift) {
    ZoomSummary summary;
    levels_.resize(std::min(end_shift, kLevels));
    const auto first = std::ranges::find_if(levels_, [](auto& level) { return !level.empty(); });
    summary.first_shift = first - levels_.begin();
    std::move(first, levels_.end(), std::back_inserter(summary.levels));
    return summary;
  }

 private:
  Bucket Scan(std::span<const Row> rows) const {
    if (kind_ != EventKind::kCounter) return Longest(rows);
    Bucket bucket = Bucket::Of(kind_, rows.front());
    for (const Row& row : rows.subspan(1)) bucket.Absorb(kind_, Bucket::Of(kind_, row));
    return bucket;
  }

  // As Absorb() would, but with no branch that depends on a length.
  Bucket Longest(std::span<const Row> rows) const {
    const Row* longest = rows.data();
    uint64_t longest_ns = 0;
    for (const Row& row : rows) {
      longest = static_cast<uint64_t>(row.payload) > longest_ns ? &row : longest;
      longest_ns = std::max<uint64_t>(longest_ns, row.payload);
    }
    Bucket bucket = Bucket::Of(kind_, *longest);
    bucket.count = rows.size();
    return bucket;
  }

  Bucket Split(std::span<const Row> rows, uint32_t shift) {
    const int64_t left = rows.front().start_ns >> (shift - 1);
    auto middle = rows.begin();  // A search whose steps do not branch.
    for (size_t size = rows.size(); size > 1; size -= size / 2) {
      middle += middle[size / 2].start_ns >> (shift - 1) == left ? size / 2 : 0;
    }
    ++middle;
    Bucket bucket = Visit({rows.begin(), middle}, shift);
    bucket.Absorb(kind_, Visit({middle, rows.end()}, shift));
    return bucket;
  }

  const EventKind kind_;
  const Row* const first_row_;
  std::vector<std::vector<DenseBucket>> levels_{kLevels};
};

}  // namespace

ZoomSummary BuildZoomSummary(EventKind kind, std::span<const Row> rows) {
  if (rows.size() < kDenseBucketRows) return {};
  SummaryBuilder builder(kind, rows.data());
  const uint32_t end_shift = JoiningShift(rows) + 1;
  builder.Visit(rows, end_shift);
  return builder.Take(end_shift);
}

}  // namespace tracectl
