#include "daemon/query/events/found_event.h"

#include <algorithm>
#include <utility>

#include "daemon/query/describe.h"
#include "daemon/query/keys.h"

namespace tracectl {

std::vector<SelectedStrip> StripsOf(SourceTrack track, TimeRange range) {
  std::vector<SelectedStrip> strips;
  for (const Segment* segment : track.source->VisibleSegments()) {
    for (const StripEntry& entry : segment->strips(track.index)) {
      if (entry.MayOverlap(range)) strips.push_back({track.source, segment, &entry});
    }
  }
  std::ranges::stable_sort(strips, {}, [](const SelectedStrip& strip) {
    return std::pair(strip.entry->lane, strip.entry->first_start_ns);
  });
  return strips;
}

std::optional<FoundEvent> FindEvent(const Source& source, const EventKey& key) {
  if (key.track >= source.layout->tracks.size()) return std::nullopt;
  for (const Segment* segment : source.VisibleSegments()) {
    if (const std::optional<Segment::Found> found = segment->Find(key)) {
      return FoundEvent{{&source, segment, found->entry}, found->row};
    }
  }
  return std::nullopt;
}

void DescribeEvent(const SelectedStrip& strip, const Row& row, v1::Event* out) {
  DescribeEventBriefly(strip, row, out);
  DescribeTrack(*strip.source, strip.entry->track, out->mutable_track());
}

void DescribeEventBriefly(const SelectedStrip& strip, const Row& row, v1::Event* out) {
  const StripEntry& entry = *strip.entry;
  FormatEventId(IdOf(strip.source->info, entry.track, row), out->mutable_id());
  DescribeLabel(strip.segment->label(row.label), out->mutable_label());
  out->mutable_track()->set_key(TrackKey(strip.source->info.id, entry.track));
  out->mutable_track()->set_name(DisplayName(strip.track()));
  out->set_lane(entry.lane);
  out->set_start_ns(row.start_ns);
  if (entry.kind == EventKind::kCounter) {
    out->set_dur_ns(0);
    out->set_value(row.value());
  } else if (row.payload != kOpenDuration) {
    out->set_dur_ns(row.payload);
  }
}

}  // namespace tracectl
