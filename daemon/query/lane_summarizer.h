#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "daemon/index/zoom_summary.h"
#include "daemon/query/selection.h"
#include "util/cancellation.h"

namespace tracectl {

// Which buckets a viewport shows.
struct BucketGrid {
  // The narrowest buckets that are at least one pixel wide.
  static BucketGrid For(TimeRange range, uint32_t width_px);

  uint32_t shift = 0;
  TimeRange covered;  // The range, widened to whole buckets.
};

struct LaneItem : Bucket {
  const Segment* segment = nullptr;  // Whose label it has.
};

// Joins the buckets of a lane's strips into the items of a viewport. Not thread-safe.
class LaneSummarizer {
 public:
  LaneSummarizer(const Selection& selection, const BucketGrid& grid,
                 const Cancellation& cancellation)
      : selection_(selection), grid_(grid), cancellation_(cancellation) {}

  // `strips` are one lane's strips that may overlap the grid; of a counter, all of them. Returns
  // its items in time order, which last until the next call.
  std::span<const LaneItem> Summarize(std::span<const SelectedStrip> strips);

 private:
  void AddFromSummary(const SelectedStrip& selected);
  void AddByScanning(const SelectedStrip& strip);
  void AddCounterNeighbours(const SelectedStrip& selected);
  void OfferBefore(const SelectedStrip& strip, const Row& row);
  void Append(const LaneItem& item);
  int64_t BucketIndex(const Bucket& bucket) const { return bucket.start_ns >> grid_.shift; }

  const Selection& selection_;
  const BucketGrid grid_;
  const Cancellation& cancellation_;
  EventKind kind_ = EventKind::kSlice;
  std::vector<Bucket> buckets_;
  std::vector<LaneItem> items_;
  bool sorted_ = true;
  std::optional<LaneItem> before_;
  std::optional<LaneItem> after_;
};

}  // namespace tracectl
