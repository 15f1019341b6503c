#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/state/time_span.h"
#include "clients/gui/state/track_tree.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl::gui {

// What the selected runs hold, apart from their events.
struct Catalog {
  // Unset if there are no events.
  std::optional<TimeSpan> extent;
  bool relative_clock = false;
  bool live = false;
  uint64_t events = 0;
  // For each reason, how many things in the files the whole view does not show.
  std::map<std::string, int64_t> not_drawn;
  v1::ListSourcesResponse sources;
  // What the profiler recorded, in time order, with the ranks' overlapping traces joined.
  std::vector<TimeSpan> profiled;
  std::unique_ptr<const TrackTree> tree = std::make_unique<TrackTree>();
};

absl::StatusOr<Catalog> FetchCatalog(CallScope& scope, const v1::Filter& filter);

}  // namespace tracectl::gui
