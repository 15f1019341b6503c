#include "daemon/query/lane_summarizer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "daemon/query/scan.h"

namespace tracectl {

BucketGrid BucketGrid::For(TimeRange range, uint32_t width_px) {
  constexpr uint32_t kMaxShift = 62;
  const uint64_t span_ns = static_cast<uint64_t>(range.end_ns) - range.begin_ns;
  const uint64_t pixel_ns = std::max<uint64_t>(1, span_ns / width_px + (span_ns % width_px != 0));
  const uint32_t shift = std::min<uint32_t>(kMaxShift, std::bit_width(pixel_ns - 1));
  const int64_t mask = (int64_t{1} << shift) - 1;
  const int64_t end_ns = SaturatingAdd(range.end_ns, mask);
  return {shift, {range.begin_ns & ~mask, end_ns == kMaxTime ? kMaxTime : end_ns & ~mask}};
}

std::span<const LaneItem> LaneSummarizer::Summarize(std::span<const SelectedStrip> strips) {
  kind_ = strips.front().entry->kind;
  items_.clear();
  sorted_ = true;
  before_ = after_ = std::nullopt;
  for (const SelectedStrip& strip : strips) {
    if (kind_ == EventKind::kCounter) AddCounterNeighbours(strip);
    // A counter's samples all have one name, so a filter takes all of a strip or none.
    if (kind_ == EventKind::kCounter || !selection_.FiltersEvents()) {
      AddFromSummary(strip);
    } else if (!cancellation_.requested()) {
      AddByScanning(strip);
    }
  }
  // A lane's strips follow each other in time, except where a log's events came late.
  if (!sorted_) {
    std::vector<LaneItem> unsorted = std::exchange(items_, {});
    std::ranges::stable_sort(unsorted, {}, [this](const Bucket& b) { return BucketIndex(b); });
    for (const LaneItem& item : unsorted) Append(item);
  }
  if (before_) items_.insert(items_.begin(), *before_);
  if (after_) items_.push_back(*after_);
  return items_;
}

inline void LaneSummarizer::Append(const LaneItem& item) {
  if (items_.empty() || BucketIndex(items_.back()) != BucketIndex(item)) {
    if (!items_.empty() && item.start_ns < items_.back().start_ns) sorted_ = false;
    items_.push_back(item);
  } else if (items_.back().Absorb(kind_, item)) {
    items_.back().segment = item.segment;
  }
}

void LaneSummarizer::AddFromSummary(const SelectedStrip& selected) {
  const Strip strip = selected.strip();
  const uint32_t begin = strip.LowerBound(grid_.covered.begin_ns);
  if (begin > 0 && kind_ == EventKind::kSlice) {
    if (const std::optional<Row> row = strip.FurthestReaching(begin)) OfferBefore(selected, *row);
  }
  buckets_.clear();
  strip.Summarize(begin, strip.LowerBound(grid_.covered.end_ns), grid_.shift, &buckets_);
  for (const Bucket& bucket : buckets_) Append({bucket, selected.segment});
}

void LaneSummarizer::AddByScanning(const SelectedStrip& strip) {
  ScanStrip(selection_, strip, grid_.covered, [&](std::span<const Row> rows) {
    for (const Row& row : rows) {
      if (row.start_ns < grid_.covered.begin_ns) {
        OfferBefore(strip, row);
      } else {
        Append({Bucket::Of(kind_, row), strip.segment});
      }
    }
  });
}

void LaneSummarizer::OfferBefore(const SelectedStrip& strip, const Row& row) {
  if (!selection_.Matches(strip, row)) return;
  if (!before_ ||
      Reach(kind_, row.start_ns, row.payload) > Reach(kind_, before_->start_ns, before_->payload)) {
    before_ = LaneItem{Bucket::Of(kind_, row), strip.segment};
  }
}

void LaneSummarizer::AddCounterNeighbours(const SelectedStrip& selected) {
  const Strip strip = selected.strip();
  const uint32_t begin = strip.LowerBound(grid_.covered.begin_ns);
  const std::optional<Row> before = begin > 0 ? strip.At(begin - 1) : std::nullopt;
  if (before && (!before_ || before->start_ns >= before_->start_ns)) {
    before_ = LaneItem{Bucket::Of(kind_, *before), selected.segment};
  }
  const std::optional<Row> after = strip.At(strip.LowerBound(grid_.covered.end_ns));
  if (after && (!after_ || after->start_ns < after_->start_ns)) {
    after_ = LaneItem{Bucket::Of(kind_, *after), selected.segment};
  }
}

}  // namespace tracectl
