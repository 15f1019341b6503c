#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/gui/fetch/aligned_request.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/state/track_tree.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

// A whole run in a few hundred numbers, for the minimap.
struct Overview {
  struct Point {
    int64_t time_ns = 0;
    float height = 0;  // From 0 to 1.
  };

  int64_t bucket_ns = 1;
  // How many events lie in each bucket that has any, on a scale that keeps a single one visible.
  std::vector<Point> activity;
  // The training loss, if there is such a counter.
  std::vector<Point> loss;
};

// Asks about a bounded sample of the tracks, however many there are.
v1::ViewportRequest OverviewRequest(const TrackTree& tree, const v1::Filter& filter);

absl::StatusOr<Overview> FetchOverview(CallScope& scope,
                                       const AlignedRequest<v1::ViewportRequest>& asked);

}  // namespace tracectl::gui
