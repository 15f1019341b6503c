#include "daemon/query/viewport/lane_summarizer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "daemon/query/events/scan.h"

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

std::span<const Bucket> LaneSummarizer::Summarize(std::span<const SelectedStrip> strips) {
  kind_ = strips.front().entry->kind;
  items_.clear();
  sorted_ = true;
  before_ = after_ = std::nullopt;
  strips_.clear();
  for (const SelectedStrip& strip : strips) {
    if (strip.entry->MayOverlap(grid_.covered)) strips_.push_back(strip.strip());
  }
  Strip::PrefetchSummaries(strips_, grid_.shift);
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
    std::vector<Bucket> unsorted = std::exchange(items_, {});
    std::ranges::stable_sort(unsorted, {}, [this](const Bucket& b) { return BucketIndex(b); });
    for (const Bucket& item : unsorted) Append(item);
  }
  if (before_) items_.insert(items_.begin(), *before_);
  if (after_) items_.push_back(*after_);
  return items_;
}

inline Bucket LaneSummarizer::ItemOf(const SelectedStrip& strip, const Row& row) {
  Bucket item = Bucket::Of(kind_, row);
  item.label = labels_.IndexOf(strip.segment, row.label);
  return item;
}

inline void LaneSummarizer::Append(const Bucket& item) {
  items_.push_back(item);
  JoinAt(items_.size() - 1);
}

// The items from `index` on are new, and the first may share a bucket with the last old one.
inline void LaneSummarizer::JoinAt(size_t index) {
  if (index == 0 || index == items_.size()) return;
  Bucket& last = items_[index - 1];
  if (BucketIndex(last) == BucketIndex(items_[index])) {
    last.Absorb(kind_, items_[index]);
    items_.erase(items_.begin() + index);
  } else if (items_[index].start_ns < last.start_ns) {
    sorted_ = false;
  }
}

void LaneSummarizer::AddFromSummary(const SelectedStrip& selected) {
  const Strip strip = selected.strip();
  const uint32_t begin = strip.LowerBound(grid_.covered.begin_ns);
  if (begin > 0 && kind_ == EventKind::kSlice) {
    if (const std::optional<Row> row = strip.FurthestReaching(begin)) OfferBefore(selected, *row);
  }
  const size_t first = items_.size();
  strip.Summarize(begin, strip.LowerBound(grid_.covered.end_ns), grid_.shift, &items_);
  for (Bucket& item : std::span(items_).subspan(first)) {
    item.label = labels_.IndexOf(selected.segment, item.label);
  }
  JoinAt(first);
}

void LaneSummarizer::AddByScanning(const SelectedStrip& strip) {
  ScanStrip(selection_, strip, grid_.covered, [&](std::span<const Row> rows) {
    for (const Row& row : rows) {
      if (row.start_ns < grid_.covered.begin_ns) {
        OfferBefore(strip, row);
      } else {
        Append(ItemOf(strip, row));
      }
    }
  });
}

void LaneSummarizer::OfferBefore(const SelectedStrip& strip, const Row& row) {
  if (!selection_.Matches(strip, row)) return;
  if (!before_ ||
      Reach(kind_, row.start_ns, row.payload) > Reach(kind_, before_->start_ns, before_->payload)) {
    before_ = ItemOf(strip, row);
  }
}

void LaneSummarizer::AddCounterNeighbours(const SelectedStrip& selected) {
  const Strip strip = selected.strip();
  const uint32_t begin = strip.LowerBound(grid_.covered.begin_ns);
  const std::optional<Row> before = begin > 0 ? strip.At(begin - 1) : std::nullopt;
  if (before && (!before_ || before->start_ns >= before_->start_ns)) {
    before_ = ItemOf(selected, *before);
  }
  const std::optional<Row> after = strip.At(strip.LowerBound(grid_.covered.end_ns));
  if (after && (!after_ || after->start_ns < after_->start_ns)) {
    after_ = ItemOf(selected, *after);
  }
}

}  // namespace tracectl
