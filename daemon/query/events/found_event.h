#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "daemon/query/filter/selection.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

struct SourceTrack {
  const Source* source = nullptr;
  uint32_t index = 0;
  // If set, the strips that are read of it, by lane and start. Else they are looked up.
  std::optional<std::span<const SelectedStrip>> strips;

  const Track& track() const { return source->layout->tracks[index]; }
};

// All of a track's strips that may overlap `range`, by lane and start.
std::vector<SelectedStrip> StripsOf(SourceTrack track, TimeRange range);

// Calls `visit` for each of a track's strips, in no order.
void ForEachStrip(const SourceTrack& track, const auto& visit) {
  if (track.strips) {
    for (const SelectedStrip& strip : *track.strips) visit(strip);
    return;
  }
  for (const Segment* segment : track.source->VisibleSegments()) {
    for (const StripEntry& entry : segment->strips(track.index)) {
      visit(SelectedStrip{track.source, segment, &entry});
    }
  }
}

void SortByLaneAndStart(std::span<SelectedStrip> strips);

// One stored event. It lasts as long as the snapshot that it was found in.
struct FoundEvent {
  SelectedStrip strip;
  Row row;
};

// The result's strip has no text filter.
std::optional<FoundEvent> FindEvent(const Source& source, const EventKey& key);

void DescribeEvent(const SelectedStrip& strip, const Row& row, v1::Event* out);
// Of the event's track, sets only the key and the name.
void DescribeEventBriefly(const SelectedStrip& strip, const Row& row, v1::Event* out);

}  // namespace tracectl
