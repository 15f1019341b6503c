#include "daemon/query/change_tracker.h"

#include <algorithm>
#include <vector>

#include "absl/hash/hash.h"
#include "daemon/query/timeline_extent.h"
#include "daemon/query/wildcards.h"

namespace tracectl {
namespace {

// A hash of what listings show of a source, apart from its layout, counts, extents and progress.
size_t ShapeOf(const Source& source) {
  std::vector<uint32_t> lanes(source.layout->tracks.size());
  for (const Segment* segment : source.VisibleSegments()) {
    for (const StripEntry& entry : segment->strips()) {
      if (entry.track >= lanes.size()) continue;
      lanes[entry.track] = std::max<uint32_t>(lanes[entry.track], entry.lane + 1);
    }
  }
  const SourceInfo& info = source.info;
  return absl::HashOf(info.generation, info.run, info.path, info.state, info.message, info.clock,
                      info.diagnostics.all().size(), lanes);
}

}  // namespace

std::optional<v1::Change> ChangeTracker::Next(const Snapshot& snapshot) {
  v1::Change change;
  bool changed = std::exchange(first_, false);
  change.set_structure(changed);
  TimelineExtent extent;
  size_t selected = 0;
  for (const std::shared_ptr<const Source>& source : snapshot.sources) {
    const SourceInfo& info = source->info;
    if (!PassesWildcards(filter_.runs(), info.run)) continue;
    ++selected;
    extent.Include(info.extent, info.clock == Clock::kRelative);
    if (info.state == SourceState::kLive) change.set_live(true);
    if (info.state == SourceState::kLoading) {
      v1::Progress& loading = *change.mutable_loading();
      loading.set_bytes_read(loading.bytes_read() + info.bytes_read);
      loading.set_bytes_total(loading.bytes_total() + info.bytes_total);
      loading.set_path(info.path);
    }
    Seen& seen = seen_[info.id];
    if (IsSameSource(seen.source, source)) continue;
    const Seen old = std::exchange(seen, {source, source->layout, ShapeOf(*source)});
    changed = true;
    if (old.layout != seen.layout || old.shape != seen.shape) change.set_structure(true);
  }
  if (selected != seen_.size()) {
    // A source has gone. Starting afresh forgets it, and reports a new structure.
    seen_.clear();
    first_ = true;
    return Next(snapshot);
  }
  if (!changed) return std::nullopt;
  extent.WriteTo(&change);
  return change;
}

}  // namespace tracectl
