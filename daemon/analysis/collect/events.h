#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/base/call_once.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "daemon/query/events/flows.h"
#include "daemon/query/filter/selection.h"
#include "tracectl/v1/analysis.pb.h"

// Ways of reading events that the collectors share. All are thread-safe.

namespace tracectl {

// For a track whose events are all of one sort: a role that one of them has. Reads no rows.
Role RoleOfTrack(SourceTrack track);

// The events that overlap `range` and have a wanted label, by start and then in file order. Strips
// with no such label are not read.
std::vector<FoundEvent> FindEvents(std::span<const SourceTrack> tracks, TimeRange range,
                                   absl::FunctionRef<bool(Label)> wanted);

// The same, for events that start before `end_ns`, but only the last `count` of each track.
std::vector<FoundEvent> FindLastEvents(std::span<const SourceTrack> tracks, int64_t end_ns,
                                       size_t count, absl::FunctionRef<bool(Label)> wanted);

// How many events start before `end_ns` and have a wanted label. Reads few rows.
size_t CountEventsBefore(std::span<const SourceTrack> tracks, int64_t end_ns,
                         absl::FunctionRef<bool(Label)> wanted);

inline Label LabelOf(const FoundEvent& event) {
  return event.strip.segment->label(event.row.label);
}
inline bool IsOpen(const FoundEvent& event) {
  return event.strip.entry->kind == EventKind::kSlice && event.row.payload == kOpenDuration;
}
// Its start, unless it is a closed slice.
int64_t EndOf(const FoundEvent& event);
v1::Spot SpotOf(const FoundEvent& event);

// Tells which events a filter selects, among those that were read regardless of it. It lists the
// strips only once that is needed.
class SelectedStrips {
 public:
  explicit SelectedStrips(const Selection& selection) : selection_(selection) {}

  std::span<const SelectedStrip> all() const;
  // With its text filter; null if it holds nothing selected.
  const SelectedStrip* Find(const StripEntry* entry) const;
  bool Selects(const FoundEvent& event) const;

 private:
  const Selection& selection_;
  mutable absl::once_flag listed_;
  mutable std::vector<SelectedStrip> strips_;
  mutable absl::flat_hash_map<const StripEntry*, const SelectedStrip*> by_entry_;
};

}  // namespace tracectl
