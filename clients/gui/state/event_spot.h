#pragma once

#include <cstdint>
#include <string>

#include "clients/gui/state/strip.h"
#include "clients/gui/state/time_span.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

// Where one event lies, in its own track's time.
struct EventSpot {
  static EventSpot Of(const v1::Event& event) {
    return {.track_key = event.track().key(),
            .lane = event.lane(),
            .start_ns = ClampTime(event.start_ns()),
            .dur_ns = event.has_dur_ns() ? event.dur_ns() : kStillOpen};
  }

  bool operator==(const EventSpot&) const = default;

  std::string track_key;
  uint32_t lane = 0;
  int64_t start_ns = 0;
  int64_t dur_ns = 0;  // May be kStillOpen.
};

}  // namespace tracectl::gui
