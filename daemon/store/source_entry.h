#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "daemon/store/disk/stored_segment.h"
#include "daemon/store/snapshot.h"
#include "daemon/store/source_update.h"
#include "daemon/store/upkeep.h"

namespace tracectl {

// A source at a moment from which reading can go on, less its segments.
struct Checkpoint {
  SourceInfo info;
  std::shared_ptr<const Layout> layout;
  std::shared_ptr<const Segment> open;
  std::string resume_state;
  int64_t stored_ns = 0;
};

// All that the catalog keeps of a source.
struct DurableSource {
  std::shared_ptr<const Checkpoint> checkpoint;  // Null if it has had none.
  StoredSegments segments;                       // Oldest first.
  SourceHistory history;
};

// One source in the store's memory:
//
//   [ segments up to the last checkpoint ][ fresh segments ][ open slices ]
//     committed within a second            read again after a crash
//
// A merge never crosses that line. Not thread-safe.
class SourceEntry {
 public:
  SourceEntry() = default;
  explicit SourceEntry(DurableSource durable);

  // Applies all of `update` but its new events, which come as `added`. Returns whether readers
  // would see a difference.
  bool Apply(SourceUpdate update, StoredSegments added, int64_t now_ns);

  // Puts `merged` in the place of `inputs`, which are adjacent. Returns false if any has gone.
  bool Replace(std::span<const StoredSegment> inputs, const StoredSegment& merged);

  // Drops the checkpointed segments up to `cutoff`, and hides the source if that leaves nothing
  // newer. Returns whether anything changed.
  bool Expire(SegmentAge cutoff);
  // Drops every event, and hides the source.
  void Hide();
  // Drops the segments whose checksums failed. Returns whether there were any.
  bool DropDamaged();

  // The same object until something in it changes.
  const std::shared_ptr<const Source>& view() const;
  const DurableSource& durable() const { return durable_; }
  const StoredSegments& fresh() const { return fresh_; }
  const SourceInfo& info() const { return head_.info; }

 private:
  Source head_;  // Has no segments.
  DurableSource durable_;
  StoredSegments fresh_;
  mutable std::shared_ptr<const Source> view_;
};

}  // namespace tracectl
