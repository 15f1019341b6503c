#include "daemon/query/events/found_event.h"

#include <algorithm>
#include <tuple>

#include "daemon/query/describe.h"
#include "daemon/query/keys.h"

namespace tracectl {

void SortByLaneAndStart(std::span<SelectedStrip> strips) {
  const auto place = [](const SelectedStrip& strip) {
    return std::tuple(strip.entry->lane, strip.entry->first_start_ns, strip.entry->last_ordinal);
  };
  if (!std::ranges::is_sorted(strips, {}, place)) std::ranges::sort(strips, {}, place);
}

std::vector<SelectedStrip> StripsOf(SourceTrack track, TimeRange range) {
  std::vector<SelectedStrip> strips;
  ForEachStrip(track, [&](const SelectedStrip& strip) {
    if (strip.entry->MayOverlap(range)) strips.push_back(strip);
  });
  if (!track.strips) SortByLaneAndStart(strips);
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
