#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/container/flat_hash_set.h"
#include "daemon/store/disk/stored_segment.h"
#include "daemon/store/snapshot.h"
#include "daemon/store/source_update.h"
#include "util/time_units.h"

namespace tracectl {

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

  // Drops the checkpointed segments that are `expired`, and hides the source if that leaves nothing
  // that was stored since `stored_since_ns`. Returns whether anything changed.
  bool Expire(const absl::flat_hash_set<uint64_t>& expired, int64_t stored_since_ns,
              int64_t now_ns);
  // Drops every event, and leaves the source out of snapshots.
  void Forget();
  // Drops the segments whose checksums failed. Returns whether there were any.
  bool DropDamaged();

  // See Source::changed_at.
  void NoteChange(uint64_t version) {
    head_.changed_at = version;
    view_ = nullptr;
  }

  // The same object until something in it changes.
  const std::shared_ptr<const Source>& view() const;
  const DurableSource& durable() const { return durable_; }
  const StoredSegments& fresh() const { return fresh_; }
  const SourceInfo& info() const { return head_.info; }

 private:
  void Hide();

  Source head_;  // Has no segments.
  DurableSource durable_;
  StoredSegments fresh_;
  mutable std::shared_ptr<const Source> view_;
};

}  // namespace tracectl
