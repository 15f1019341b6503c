#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/tile_cache.h"
#include "clients/gui/fetch/viewport_reply.h"
#include "clients/gui/state/time_span.h"
#include "clients/gui/state/track_tree.h"
#include "tracectl/v1/common.pb.h"

namespace tracectl::gui {

// A lane that is on the screen, or about to be.
struct WantedLane {
  const TrackNode* node = nullptr;
  uint32_t lane = 0;
  // The view, in the lane's own time.
  TimeSpan span;
  // Strips that were asked for before this version of the data are out of date.
  uint64_t min_version = 0;
};

// Keeps a TileCache filled with what is in view, and then with what lies around it.
class TileFetcher {
 public:
  TileFetcher(Calls* calls, TileCache* cache) : calls_(*calls), cache_(*cache) {}

  // Call it once a frame. Asks for what is missing or out of date, and cancels the calls whose
  // replies would no longer be drawn.
  void Want(std::span<const WantedLane> lanes, int level, const v1::Filter& filter,
            uint64_t version);

  // Whether all that is in view is cached and up to date.
  bool complete() const { return complete_; }
  // Of the last call that ended.
  const absl::Status& status() const { return status_; }

 private:
  struct Flight {
    Tile tile;
    std::set<LaneId> lanes;
    bool wanted = true;
    Call call;
  };
  using Needs = std::map<Tile, std::vector<const WantedLane*>>;

  // Adds the tiles of `span` that are neither cached nor on their way. Returns whether all are
  // cached.
  bool Need(const WantedLane& lane, const TimeSpan& span, int level, uint64_t min_version,
            Needs* needs);
  void Send(const Needs& needs, size_t max_flights, const v1::Filter& filter, uint64_t version);
  void Store(const Flight& flight, ViewportReply reply, uint64_t version);

  Calls& calls_;
  TileCache& cache_;
  std::list<Flight> flights_;
  bool complete_ = false;
  absl::Status status_;
  absl::Duration retry_at_;
};

}  // namespace tracectl::gui
