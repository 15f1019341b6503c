#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "daemon/index/zoom_summary.h"
#include "daemon/query/filter/selection.h"
#include "daemon/query/reply_labels.h"
#include "util/cancellation.h"

namespace tracectl {

// Which buckets a viewport shows.
struct BucketGrid {
  // The narrowest buckets that are at least one pixel wide.
  static BucketGrid For(TimeRange range, uint32_t width_px);

  uint32_t shift = 0;
  TimeRange covered;  // The range, widened to whole buckets.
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
