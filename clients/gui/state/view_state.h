#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "clients/gui/state/camera.h"
#include "clients/gui/state/scroller.h"
#include "clients/gui/state/time_span.h"
#include "clients/gui/state/track_choices.h"
#include "present/summary_items.h"

namespace tracectl::gui {

// For each rank, the nanoseconds that are added to its events' times before they are drawn.
using RankShifts = absl::flat_hash_map<int32_t, int64_t>;

// How the user is looking at the events.
struct ViewState {
  // What is added to the times of its dated events before they are drawn.
  int64_t ShiftOf(const TrackNode& node) const {
    return AddTime(RankShift(node.rank), align_recordings ? node.alignment_ns : 0);
  }
  // Where a time of `node` is drawn.
  int64_t OnAxis(const TrackNode& node, int64_t time_ns) const {
    return AddTime(AddTime(time_ns, time_ns < kEarliestDateNs ? node.undated_shift_ns : 0),
                   ShiftOf(node));
  }
  int64_t RankShift(std::optional<int32_t> rank) const {
    const auto found = rank ? rank_shifts.find(*rank) : rank_shifts.end();
    return found == rank_shifts.end() ? 0 : found->second;
  }

  // Whether the measured range covers `node`, or would if there were one.
  bool Measures(const TrackNode& node) const {
    return measured_tracks.empty() || measured_tracks.contains(node.path) ||
           (node.parent != nullptr && Measures(*node.parent));
  }

  Camera camera;
  Scroller scroll;
  Scroller pinned_scroll;
  TrackChoices tracks;
  RankShifts rank_shifts;
  // Whether recordings that lie far apart are drawn as if they had started together.
  bool align_recordings = true;
  // The range that Shift+drag has marked.
  std::optional<TimeSpan> measured;
  // The paths of the tracks and groups that it covers; empty if it covers all.
  std::set<std::string> measured_tracks;
  bool wall_time = false;
  // Whether to draw all the arrows in view, and not only those of the selected event.
  bool all_flows = false;
  // The title of the open panel; empty if none is.
  std::string panel;
  // If set, the next frame opens the panel that answers it.
  std::optional<FollowUp> follow_up;
};

}  // namespace tracectl::gui
