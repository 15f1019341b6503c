#include "daemon/analysis/collect/events.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "daemon/index/nesting.h"
#include "daemon/query/keys.h"
#include "util/sort.h"

namespace tracectl {
namespace {

// Which of a strip's labels are wanted.
class WantedLabels {
 public:
  WantedLabels(const SelectedStrip& strip, absl::FunctionRef<bool(Label)> wanted) {
    const std::span counts = strip.strip().label_counts();
    for (const LabelCount& count : counts) {
      if (wanted(strip.segment->label(count.label))) labels_.push_back(count.label);
    }
    all_ = labels_.size() == counts.size();
  }

  bool empty() const { return labels_.empty(); }
  bool all() const { return all_; }
  bool contains(uint32_t label) const { return all_ || std::ranges::binary_search(labels_, label); }

 private:
  absl::InlinedVector<uint32_t, 8> labels_;  // Sorted.
  bool all_;
};

void SortByStart(std::span<FoundEvent> events) {
  SortNearlySorted(events, [](auto& a, auto& b) { return StartsBefore(a.row, b.row); });
}

// Calls `visit(row)` for the rows that start before `end_ns`, the latest first, until it returns
// false. `expected` is about how many that takes.
void VisitBackwards(const Strip& strip, int64_t end_ns, size_t expected, const auto& visit) {
  thread_local std::array<Row, kBlockRows> block;
  for (uint32_t end = strip.LowerBound(end_ns); end > 0; expected = kBlockRows) {
    const uint32_t begin = std::max<size_t>((end - 1) / kBlockRows * kBlockRows,
                                            end - std::min<size_t>(end, expected));
    for (uint32_t i = strip.Decode(begin, end, block.data()); i-- > 0;) {
      if (!visit(block[i])) return;
    }
    end = begin;
  }
}

// Appends the last `count` wanted events of a track that start before `end_ns`, in order.
void AppendLastEvents(const SourceTrack& track, int64_t end_ns, size_t count,
                      absl::FunctionRef<bool(Label)> wanted, std::vector<FoundEvent>* events) {
  absl::InlinedVector<SelectedStrip, 32> strips;
  ForEachStrip(track, [&](const SelectedStrip& strip) {
    if (strip.entry->first_start_ns < end_ns) strips.push_back(strip);
  });
  SortNearlySorted(std::span(strips), [](const SelectedStrip& a, const SelectedStrip& b) {
    return a.entry->last_start_ns < b.entry->last_start_ns;
  });
  // Until the end, they are gathered the latest first.
  const size_t first = events->size();
  const auto later = [](const auto& a, const auto& b) { return StartsBefore(b.row, a.row); };
  for (size_t i = strips.size(); i-- > 0;) {
    const SelectedStrip& strip = strips[i];
    const size_t known = events->size() - first;
    if (known == count && strip.entry->last_start_ns < events->back().row.start_ns) break;
    const WantedLabels labels(strip, wanted);
    if (labels.empty()) continue;
    const bool only_older = known > 0 && strip.entry->last_start_ns < events->back().row.start_ns;
    size_t left = only_older ? count - known : count;
    VisitBackwards(strip.strip(), end_ns, labels.all() ? left : kBlockRows, [&](const Row& row) {
      if (!labels.contains(row.label)) return true;
      events->push_back({strip, row});
      return --left > 0;
    });
    if (only_older || known == 0) continue;
    const auto own = events->begin() + first;
    std::inplace_merge(own, own + known, events->end(), later);
    events->resize(first + std::min(count, events->size() - first));
  }
  std::reverse(events->begin() + first, events->end());
}

}  // namespace

Role RoleOfTrack(SourceTrack track) {
  Role role = Role::kNone;
  bool known = false;
  ForEachStrip(track, [&](const SelectedStrip& strip) {
    if (known) return;
    for (const LabelCount& count : strip.strip().label_counts()) {
      role = strip.segment->label(count.label).role;
      known = role != Role::kNone || strip.entry->kind == EventKind::kCounter;
      if (known) return;
    }
  });
  return role;
}

std::vector<FoundEvent> FindEvents(std::span<const SourceTrack> tracks, TimeRange range,
                                   absl::FunctionRef<bool(Label)> wanted) {
  std::vector<FoundEvent> events;
  for (const SourceTrack& track : tracks) {
    ForEachStrip(track, [&](const SelectedStrip& strip) {
      if (!strip.entry->MayOverlap(range)) return;
      const WantedLabels labels(strip, wanted);
      if (labels.empty()) return;
      StripCursor cursor(strip.strip(), range);
      for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
        for (const Row& row : rows) {
          if (labels.contains(row.label)) events.push_back({strip, row});
        }
      }
    });
  }
  SortByStart(events);
  return events;
}

std::vector<FoundEvent> FindLastEvents(std::span<const SourceTrack> tracks, int64_t end_ns,
                                       size_t count, absl::FunctionRef<bool(Label)> wanted) {
  std::vector<FoundEvent> events;
  if (count == 0) return events;
  events.reserve(std::min<size_t>(count, 64) * std::min<size_t>(tracks.size(), 4));
  for (const SourceTrack& track : tracks) AppendLastEvents(track, end_ns, count, wanted, &events);
  SortByStart(events);
  return events;
}

size_t CountEventsBefore(std::span<const SourceTrack> tracks, int64_t end_ns,
                         absl::FunctionRef<bool(Label)> wanted) {
  size_t count = 0;
  for (const SourceTrack& track : tracks) {
    ForEachStrip(track, [&](const SelectedStrip& strip) {
      if (strip.entry->first_start_ns >= end_ns) return;
      const WantedLabels labels(strip, wanted);
      if (strip.entry->last_start_ns < end_ns) {
        for (const LabelCount& own : strip.strip().label_counts()) {
          if (labels.contains(own.label)) count += own.count;
        }
      } else if (!labels.empty()) {
        VisitBackwards(strip.strip(), end_ns, kBlockRows, [&](const Row& row) {
          count += labels.contains(row.label) ? 1 : 0;
          return true;
        });
      }
    });
  }
  return count;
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

std::span<const SelectedStrip> SelectedStrips::all() const {
  absl::call_once(listed_, [this] {
    strips_ = selection_.Strips();
    by_entry_.reserve(strips_.size());
    for (const SelectedStrip& strip : strips_) by_entry_[strip.entry] = &strip;
  });
  return strips_;
}

const SelectedStrip* SelectedStrips::Find(const StripEntry* entry) const {
  if (all().empty()) return nullptr;
  const auto found = by_entry_.find(entry);
  return found == by_entry_.end() ? nullptr : found->second;
}

bool SelectedStrips::Selects(const FoundEvent& event) const {
  if (!selection_.FiltersEvents()) {
    return selection_.Selects(*event.strip.source, event.strip.entry->track) &&
           selection_.Matches(event.strip, event.row);
  }
  const SelectedStrip* strip = Find(event.strip.entry);
  return strip != nullptr && selection_.Matches(*strip, event.row);
}

}  // namespace tracectl
