#include "daemon/analysis/collect/events.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "daemon/index/nesting.h"
#include "daemon/query/keys.h"

namespace tracectl {
namespace {

absl::flat_hash_set<uint32_t> WantedLabels(const SelectedStrip& strip,
                                           absl::FunctionRef<bool(Label)> wanted) {
  absl::flat_hash_set<uint32_t> labels;
  for (const LabelCount& count : strip.strip().label_counts()) {
    if (wanted(strip.segment->label(count.label))) labels.insert(count.label);
  }
  return labels;
}

void SortByStart(std::span<FoundEvent> events) {
  if (!std::ranges::is_sorted(events, StartsBefore, &FoundEvent::row)) {
    std::ranges::stable_sort(events, StartsBefore, &FoundEvent::row);
  }
}

// Appends the last `count` wanted rows that start before `end_ns`, the latest first.
void AppendLastEvents(const SelectedStrip& strip, int64_t end_ns, size_t count,
                      absl::FunctionRef<bool(Label)> wanted, std::vector<FoundEvent>* events) {
  const absl::flat_hash_set<uint32_t> labels = WantedLabels(strip, wanted);
  const size_t enough = events->size() + count;
  const Strip rows = strip.strip();
  std::array<Row, kBlockRows> block;
  for (uint32_t end = labels.empty() ? 0 : rows.LowerBound(end_ns); end > 0;) {
    const uint32_t begin = (end - 1) / kBlockRows * kBlockRows;
    for (uint32_t i = rows.Decode(begin, end, block.data()); i-- > 0;) {
      if (labels.contains(block[i].label)) events->push_back({strip, block[i]});
      if (events->size() == enough) return;
    }
    end = begin;
  }
}

}  // namespace

Role RoleOfTrack(SourceTrack track) {
  for (const Segment* segment : track.source->VisibleSegments()) {
    for (const StripEntry& entry : segment->strips(track.index)) {
      for (const LabelCount& count : segment->strip(entry).label_counts()) {
        const Role role = segment->label(count.label).role;
        if (role != Role::kNone || entry.kind == EventKind::kCounter) return role;
      }
    }
  }
  return Role::kNone;
}

std::vector<FoundEvent> FindEvents(std::span<const SourceTrack> tracks, TimeRange range,
                                   absl::FunctionRef<bool(Label)> wanted) {
  std::vector<FoundEvent> events;
  for (const SourceTrack& track : tracks) {
    for (const SelectedStrip& strip : StripsOf(track, range)) {
      const absl::flat_hash_set<uint32_t> labels = WantedLabels(strip, wanted);
      if (labels.empty()) continue;
      StripCursor cursor(strip.strip(), range);
      for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
        for (const Row& row : rows) {
          if (labels.contains(row.label)) events.push_back({strip, row});
        }
      }
    }
  }
  SortByStart(events);
  return events;
}

std::vector<FoundEvent> FindLastEvents(std::span<const SourceTrack> tracks, int64_t end_ns,
                                       size_t count, absl::FunctionRef<bool(Label)> wanted) {
  std::vector<FoundEvent> events;
  for (const SourceTrack& track : tracks) {
    std::vector<SelectedStrip> strips = StripsOf(track, {.end_ns = end_ns});
    std::ranges::sort(strips, std::greater(),
                      [](auto& strip) { return strip.entry->last_start_ns; });
    std::vector<FoundEvent> last;
    for (const SelectedStrip& strip : strips) {
      if (last.size() == count && strip.entry->last_start_ns < last.front().row.start_ns) break;
      const size_t known = last.size();
      AppendLastEvents(strip, end_ns, count, wanted, &last);
      std::reverse(last.begin() + known, last.end());
      std::ranges::inplace_merge(last, last.begin() + known, StartsBefore, &FoundEvent::row);
      last.erase(last.begin(), last.end() - std::min(count, last.size()));
    }
    events.insert(events.end(), last.begin(), last.end());
  }
  SortByStart(events);
  return events;
}

int64_t EndOf(const FoundEvent& event) {
  const bool has_length = event.strip.entry->kind == EventKind::kSlice && !IsOpen(event);
  return has_length ? SliceEnd(event.row) : event.row.start_ns;
}

v1::Spot SpotOf(const FoundEvent& event) {
  v1::Spot spot;
  spot.set_track_key(TrackKey(event.strip.source->info.id, event.strip.entry->track));
  spot.set_lane(event.strip.entry->lane);
  spot.set_start_ns(event.row.start_ns);
  spot.set_dur_ns(EndOf(event) - event.row.start_ns);
  return spot;
}

SelectedStrips::SelectedStrips(const Selection& selection)
    : selection_(selection), strips_(selection.Strips()) {
  for (const SelectedStrip& strip : strips_) by_entry_[strip.entry] = &strip;
}

const SelectedStrip* SelectedStrips::Find(const StripEntry* entry) const {
  const auto found = by_entry_.find(entry);
  return found == by_entry_.end() ? nullptr : found->second;
}

bool SelectedStrips::Selects(const FoundEvent& event) const {
  const SelectedStrip* strip = Find(event.strip.entry);
  return strip != nullptr && selection_.Matches(*strip, event.row);
}

}  // namespace tracectl
