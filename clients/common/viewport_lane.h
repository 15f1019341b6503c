#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// The integer columns of one lane of a viewport, all of one length. Decode lane after lane into one
// object, which keeps its memory.
struct LaneColumns {
  // `viewport` answers a request for compact columns. On success every label is one of its labels,
  // and the lane's three columns of counter values are all empty or all as long as these.
  absl::Status Decode(const v1::ViewportResponse& viewport, const v1::ViewportLane& lane);

  std::vector<int64_t> starts_ns;
  std::vector<int64_t> durs_ns;  // -1 for an open slice; 0 for instants and counters.
  std::vector<int64_t> counts;
  std::vector<int64_t> labels;
};

}  // namespace tracectl
