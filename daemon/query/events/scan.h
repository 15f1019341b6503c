#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "daemon/index/row_merger.h"
#include "daemon/query/filter/selection.h"
#include "util/cancellation.h"

namespace tracectl {

// Calls `visit(std::span<const Row>)` with the selected rows of one strip that overlap `range`, in
// order, a block at a time. This is the fastest way to read, at a few nanoseconds a row.
template <typename Visit>
void ScanStrip(const Selection& selection, const SelectedStrip& strip, TimeRange range,
               Visit&& visit) {
  StripCursor cursor(strip.strip(), range);
  for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
    visit(std::span<const Row>(selection.Keep(strip, rows)));
  }
}

// Reads the selected rows of some strips in the order of the Query call. Check the cancellation
// afterwards, because a cancelled scan just ends.
//
//   for (OrderedScan scan(selection, strips, cancellation); scan.Next();) Use(scan.row());
class OrderedScan {
 public:
  // `selection` and `strips` are borrowed.
  OrderedScan(const Selection& selection, std::span<const SelectedStrip> strips,
              const Cancellation& cancellation);

  bool Next() { return merger_.Next(); }
  const Row& row() const { return merger_.row(); }
  const SelectedStrip& strip() const { return strips_[merger_.input()]; }

 private:
  const std::span<const SelectedStrip> strips_;
  RowMerger merger_;
};

// Cuts the result of Selection::Strips() into the strips of each track.
std::vector<std::span<const SelectedStrip>> SplitByTrack(std::span<const SelectedStrip> strips);

// Counts the selected events, as CountRequest says. Strips that lie inside the range, and inside
// one bucket if there are any, are not read unless durations or args decide.
absl::StatusOr<v1::CountResponse> CountEvents(const Selection& selection, uint32_t buckets,
                                              const Cancellation& cancellation);

}  // namespace tracectl
