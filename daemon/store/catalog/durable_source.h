#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "daemon/model/source_info.h"
#include "daemon/model/track.h"
#include "daemon/store/disk/stored_segment.h"

namespace tracectl {

// What has become of a source's events.
struct SourceHistory {
  // All were dropped. Until it gains new ones, snapshots list it only to tell of `expired_events`.
  bool hidden = false;
  // Some were dropped on purpose, and must not be read in again.
  bool trimmed = false;
  // Some were lost to damage, and should be.
  bool damaged = false;
  // How many retention dropped, when it last did, and whether it then took some on their first day
  // for want of room.
  uint64_t expired_events = 0;
  int64_t expired_ns = 0;
  bool crowded_out = false;

  bool listed() const { return !hidden || expired_events > 0; }
};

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

}  // namespace tracectl
