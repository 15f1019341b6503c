#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/index/zoom_summary.h"
#include "daemon/model/label_table.h"
#include "daemon/query/describe.h"
#include "daemon/query/filter/selection.h"
#include "daemon/store/segment/segment.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"
#include "util/text/utf8.h"

namespace tracectl {

// Which buckets a viewport shows.
struct BucketGrid {
  // The narrowest buckets that are at least one pixel wide.
  static BucketGrid For(TimeRange range, uint32_t width_px);

  uint32_t shift = 0;
  TimeRange covered;  // The range, widened to whole buckets.
};

// Numbers the labels of one viewport, whichever segments they come from, and lists them in it.
class ReplyLabels {
 public:
  explicit ReplyLabels(v1::ViewportResponse* response) : response_(response) {}

  uint32_t IndexOf(const Segment* segment, uint32_t label) {
    if (segment != segment_) Enter(segment);
    uint32_t& index = indexes_[std::min<size_t>(label, indexes_.size() - 1)];
    if (index == kUnseen) index = Add(segment->label(label));
    return index;
  }

 private:
  static constexpr uint32_t kUnseen = ~0U;

  void Enter(const Segment* segment) {
    std::vector<uint32_t>& indexes = by_segment_[segment];
    indexes.resize(segment->label_count() + 1, kUnseen);
    segment_ = segment;
    indexes_ = indexes;
  }

  uint32_t Add(Label label) {
    constexpr size_t kMaxNameBytes = 512;
    label.name = Utf8Prefix(label.name, kMaxNameBytes);
    const auto [known, is_new] = by_text_.try_emplace(label, by_text_.size());
    if (is_new) DescribeLabel(label, response_->add_labels());
    return known->second;
  }

  v1::ViewportResponse* const response_;
  absl::flat_hash_map<Label, uint32_t> by_text_;
  absl::flat_hash_map<const Segment*, std::vector<uint32_t>> by_segment_;
  const Segment* segment_ = nullptr;
  std::span<uint32_t> indexes_;
};

// Joins the buckets of a lane's strips into the items of a viewport. Not thread-safe.
class LaneSummarizer {
 public:
  LaneSummarizer(const Selection& selection, const BucketGrid& grid, ReplyLabels& labels,
                 const Cancellation& cancellation)
      : selection_(selection), grid_(grid), labels_(labels), cancellation_(cancellation) {}

  // `strips` are one lane's strips that may overlap the grid; of a counter, all of them. Returns
  // its items in time order, with the reply's labels. They last until the next call.
  std::span<const Bucket> Summarize(std::span<const SelectedStrip> strips);

 private:
  void AddFromSummary(const SelectedStrip& selected);
  void AddByScanning(const SelectedStrip& strip);
  void AddCounterNeighbours(const SelectedStrip& selected);
  void OfferBefore(const SelectedStrip& strip, const Row& row);
  Bucket ItemOf(const SelectedStrip& strip, const Row& row);
  void Append(const Bucket& item);
  void JoinAt(size_t index);
  int64_t BucketIndex(const Bucket& bucket) const { return bucket.start_ns >> grid_.shift; }

  const Selection& selection_;
  const BucketGrid grid_;
  ReplyLabels& labels_;
  const Cancellation& cancellation_;
  EventKind kind_ = EventKind::kSlice;
  std::vector<Strip> strips_;
  std::vector<Bucket> items_;
  bool sorted_ = true;
  std::optional<Bucket> before_;
  std::optional<Bucket> after_;
};

}  // namespace tracectl
