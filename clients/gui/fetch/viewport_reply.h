#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/gui/fetch/tile_cache.h"
#include "clients/gui/state/strip.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

struct LaneStrip {
  LaneId lane;
  Strip strip;
};

// A viewport, ready to draw.
struct ViewportReply {
  std::vector<LaneStrip> lanes;
  // The memory that the names of all the strips take.
  size_t name_bytes = 0;
};

// `response` answers a request for compact columns. Fails if its columns do not agree with each
// other.
absl::StatusOr<ViewportReply> DecodeViewport(const v1::ViewportResponse& response);

}  // namespace tracectl::gui
