#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/state/recordings.h"
#include "clients/gui/state/time_span.h"
#include "clients/gui/state/track_tree.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl::gui {

// What the selected runs hold, apart from their events.
struct Catalog {
  // Unset if there are no events.
  std::optional<TimeSpan> extent;
  // Where they end, but for a profiler's marks, of which the last can come seconds after the work.
  int64_t work_end_ns = 0;
  // Logs' events from before any stamp are drawn here, up to the first stamp that follows them.
  // They count from 0, so its start is added to their times. Unset if there are none, or no others.
  std::optional<TimeSpan> undated;
  bool relative_clock = false;
  bool live = false;
  uint64_t events = 0;
  // Some may have printed nothing that is an event, and so have no track.
  size_t ranks = 0;
  // For each reason, how many things in the files the whole view does not show.
  std::map<std::string, int64_t> not_drawn;
  v1::ListSourcesResponse sources;
  // What the profiler recorded, and whether those lie too far apart to share an axis as they are.
  std::vector<Recording> recordings;
  bool far_apart = false;
  std::unique_ptr<const TrackTree> tree = std::make_unique<TrackTree>();
};

absl::StatusOr<Catalog> FetchCatalog(CallScope& scope, const v1::Filter& filter);

}  // namespace tracectl::gui
