#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "daemon/query/filter/text_filter.h"
#include "daemon/query/filter/text_search.h"
#include "daemon/query/filter/timeline_extent.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/common.pb.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// A strip that may hold selected events. It lasts as long as its Selection.
struct SelectedStrip {
  const Source* source = nullptr;
  const Segment* segment = nullptr;
  const StripEntry* entry = nullptr;
  const TextFilter* text = nullptr;  // Null if every label passes.

  Strip strip() const { return segment->strip(*entry); }
  const Track& track() const { return source->layout->tracks[entry->track]; }
  const Process& process() const { return source->layout->processes[track().process]; }
};

// A filter, resolved against a snapshot: where every query starts. Making one costs O(sources).
// Strips() is for one thread; all else is thread-safe.
class Selection {
 public:
  // Fails with InvalidArgument for a bad search or a range that ends before it begins. A run that
  // does not exist selects nothing. `search` may be null.
  static absl::StatusOr<std::unique_ptr<Selection>> Make(std::shared_ptr<const Snapshot> snapshot,
                                                         v1::Filter filter,
                                                         const v1::Search* search = nullptr);

  const v1::Filter& filter() const { return filter_; }
  TimeRange range() const { return range_; }
  // Of the selected runs, whatever the other filters.
  const TimelineExtent& extent() const { return extent_; }

  // The sources that the run and source filters select, by id.
  std::span<const Source* const> sources() const { return sources_; }
  const Source* FindSource(uint64_t id) const;

  bool Selects(const Process& process) const;
  bool Selects(const Source& source, uint32_t track) const;
  // Whether it tells apart the events of a track by more than their time.
  bool FiltersEvents() const { return FiltersText() || filter_.has_min_dur_ns(); }

  // The strips of the selected tracks that may overlap the range and hold a selected label, by
  // source, track, lane and start.
  std::vector<SelectedStrip> Strips() const;
  // The same for one track, selected or not, and any range.
  std::vector<SelectedStrip> Strips(const Source& source, uint32_t track, TimeRange range) const;

  // Of rows that overlap the range, moves the selected ones to the front, and returns those.
  std::span<Row> Keep(const SelectedStrip& strip, std::span<Row> rows) const;
  // Whether one row of a selected track is selected.
  bool Matches(const SelectedStrip& strip, const Row& row) const;

  // Names each selected source in which a read has met damage so far, and a search that gave up.
  void ReportGaps(google::protobuf::RepeatedPtrField<v1::Gap>* gaps) const;

  // Use Make().
  Selection(std::shared_ptr<const Snapshot> snapshot, v1::Filter filter,
            std::unique_ptr<TextSearch> search);

 private:
  bool FiltersText() const;
  bool PassesDuration(const SelectedStrip& strip, const Row& row) const;
  void AddStrips(const Source& source, const Segment& segment, std::span<const StripEntry> entries,
                 TimeRange range, std::vector<SelectedStrip>* out) const;

  const std::shared_ptr<const Snapshot> snapshot_;
  const v1::Filter filter_;
  const std::unique_ptr<TextSearch> search_;
  std::vector<const Source*> sources_;
  TimelineExtent extent_;
  TimeRange range_;
  mutable absl::flat_hash_map<const Segment*, std::unique_ptr<TextFilter>> text_filters_;
};

// Where the open slices of `source` end: kMaxTime while it is still growing.
int64_t OpenSlicesEnd(const Source& source);

}  // namespace tracectl
