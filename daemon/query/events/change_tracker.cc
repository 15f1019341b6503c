#include "daemon/query/events/change_tracker.h"

#include <algorithm>
#include <vector>

#include "absl/hash/hash.h"
#include "daemon/query/filter/timeline_extent.h"
#include "daemon/query/filter/wildcards.h"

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
  bool changed = false;
  bool structure = std::exchange(first_, false);
  std::vector<uint64_t> gone;
  for (const std::shared_ptr<const Source>& source : snapshot.sources) {
    const SourceInfo& info = source->info;
    if (!PassesWildcards(filter_.runs(), info.run)) {
      if (seen_.contains(info.id)) gone.push_back(info.id);
    } else if (Seen& seen = seen_[info.id]; !IsSameSource(seen.source, source)) {
      changed = true;
      structure |= Update(source, seen);
    }
  }
  if (snapshot.whole) {
    const auto id_of = [](const auto& source) { return source->info.id; };
    for (const auto& [id, seen] : seen_) {
      if (!std::ranges::binary_search(snapshot.sources, id, {}, id_of)) gone.push_back(id);
    }
  }
  for (const uint64_t id : gone) Forget(id);
  structure |= !gone.empty();
  if (!changed && !structure) return std::nullopt;
  v1::Change change = Describe();
  change.set_structure(structure);
  return change;
}

bool ChangeTracker::Update(const std::shared_ptr<const Source>& source, Seen& seen) {
  const SourceInfo& info = source->info;
  const Seen old = std::exchange(seen, {source, source->layout, ShapeOf(*source), info.extent,
                                        info.clock == Clock::kRelative});
  const bool kept_all = old.relative_clock == seen.relative_clock &&
                        seen.extent.first_ns <= old.extent.first_ns &&
                        seen.extent.last_ns >= old.extent.last_ns;
  if (!old.extent.empty() && !kept_all) extent_.reset();
  if (extent_) extent_->Include(seen.extent, seen.relative_clock);

  live_.erase(info.id);
  loading_.erase(info.id);
  if (info.state == SourceState::kLive) live_.insert(info.id);
  if (info.state == SourceState::kLoading) {
    v1::Progress& progress = loading_[info.id];
    progress.set_bytes_read(info.bytes_read);
    progress.set_bytes_total(info.bytes_total);
    progress.set_path(info.path);
  }
  return old.layout != seen.layout || old.shape != seen.shape;
}

void ChangeTracker::Forget(uint64_t id) {
  seen_.erase(id);
  live_.erase(id);
  loading_.erase(id);
  extent_.reset();
}

v1::Change ChangeTracker::Describe() {
  if (!extent_) {
    extent_.emplace();
    for (const auto& [id, seen] : seen_) extent_->Include(seen.extent, seen.relative_clock);
  }
  v1::Change change;
  extent_->WriteTo(&change);
  change.set_live(!live_.empty());
  for (const auto& [id, progress] : loading_) AddProgress(progress, change.mutable_loading());
  return change;
}

void AddProgress(const v1::Progress& part, v1::Progress* sum) {
  sum->set_bytes_read(sum->bytes_read() + part.bytes_read());
  sum->set_bytes_total(sum->bytes_total() + part.bytes_total());
  sum->set_processes(sum->processes() + part.processes());
  if (!part.path().empty()) sum->set_path(part.path());
}

}  // namespace tracectl
