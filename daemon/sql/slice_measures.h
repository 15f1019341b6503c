#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "daemon/analysis/collect/events.h"
#include "daemon/analysis/collect/indirect_work.h"
#include "daemon/analysis/collect/track_window.h"
#include "util/cancellation.h"

namespace tracectl {

// The parent, self time and GPU time of single events, as `show` and `stats` have them. A track is
// nested a window at a time, so it is fast for events that are close in time. Not thread-safe.
class SliceMeasures {
 public:
  // `cancellation` is borrowed. After it is requested, the times may be wrong.
  explicit SliceMeasures(const Cancellation& cancellation) : cancellation_(cancellation) {}

  std::optional<EventKey> Parent(const FoundEvent& event);
  // Both are unset unless it is a closed slice.
  std::optional<int64_t> SelfNs(const FoundEvent& event);
  std::optional<int64_t> GpuNs(const FoundEvent& event);

  // They cover all of time, in order.
  std::span<const TimeRange> WindowsOf(SourceTrack track) { return StateOf(track).windows; }
  const CpuFlows& FlowsOf(const Source& source) { return WorkOf(source).flows; }

 private:
  struct Shares {
    int64_t covered_ns = 0;
    int64_t launched_ns = 0;
  };
  struct LoadedWindow {
    size_t index = 0;
    TrackWindow window;
    uint32_t last_row = 0;  // That was asked for.
  };
  struct TrackState {
    std::vector<SelectedStrip> strips;
    std::vector<TimeRange> windows;
    // Null until a GPU time is asked for.
    const IndirectWork* indirect = nullptr;
    std::span<const Launch> launches;
    // By window, and then by ordinal: what it adds to the slices that began before it.
    absl::flat_hash_map<size_t, absl::flat_hash_map<uint64_t, Shares>> carried;
    // The latest first. A join may read a track in two places.
    std::array<std::unique_ptr<LoadedWindow>, 2> loaded;
  };
  struct LaunchedWork {
    CpuFlows flows;
    std::vector<IndirectWork> indirect;
  };

  TrackState& StateOf(SourceTrack track);
  const LaunchedWork& WorkOf(const Source& source);
  // The window that a slice starts in, with the slice as its `last_row`. Null if it is damaged.
  const LoadedWindow* Locate(TrackState& track, const FoundEvent& slice);
  LoadedWindow& WindowAt(TrackState& track, int64_t time_ns);
  Shares SharesOf(TrackState& track, const FoundEvent& slice);
  const absl::flat_hash_map<uint64_t, Shares>& CarriedInto(TrackState& track, size_t index);

  const Cancellation& cancellation_;
  absl::node_hash_map<const Track*, TrackState> tracks_;
  absl::node_hash_map<const Source*, LaunchedWork> work_;
  size_t loaded_windows_ = 0;
  TrackWindow scratch_;
};

}  // namespace tracectl
