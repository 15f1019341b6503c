#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "daemon/index/zoom_summary.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// Writes the items of a viewport's lanes as columns. Not thread-safe.
class LaneColumnWriter {
 public:
  // `begin_ns` is the viewport's, and `compact` its request's.
  LaneColumnWriter(int64_t begin_ns, bool compact) : begin_ns_(begin_ns), compact_(compact) {}

  void Write(EventKind kind, std::span<const Bucket> items, v1::ViewportLane* lane);

 private:
  const int64_t begin_ns_;
  const bool compact_;
  std::vector<int64_t> start_deltas_ns_, counts_, label_indexes_, durs_ns_;
};

// Adds `first_label` to each of the lane's label indexes.
void ShiftLabels(uint32_t first_label, v1::ViewportLane* lane);

}  // namespace tracectl
