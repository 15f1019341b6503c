#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/fetch/tile_fetcher.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

// The arrows that start or end on the screen, when they are few enough to tell apart.
class FlowsInView {
 public:
  static constexpr size_t kMaxFlows = 1500;

  FlowsInView();

  void Want(Calls& calls, std::span<const WantedLane> lanes, const v1::Filter& filter,
            uint64_t version);
  void Reset() { listed_.Reset(); }

  // Those of an earlier view stand in until the reply comes. None if there are too many.
  std::span<const v1::Flow> flows() const;
  bool too_many() const;

 private:
  Remote<v1::ListFlowsRequest, std::vector<v1::Flow>> listed_;
};

}  // namespace tracectl::gui
