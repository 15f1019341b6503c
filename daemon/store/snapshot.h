#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "daemon/model/source_info.h"
#include "daemon/model/track.h"
#include "daemon/store/segment/segment.h"

namespace tracectl {

// One source at one moment. Immutable once published.
struct Source {
  SourceInfo info;
  // Never null. The same object for as long as nothing in it changes.
  std::shared_ptr<const Layout> layout = std::make_shared<Layout>();
  // Events that will not change in this generation. They may overlap in time. Of a log, every
  // event added after this moment has a higher ordinal than all that are here or in `open`.
  std::vector<std::shared_ptr<const Segment>> segments;
  // A log's slices that wait for their end, or null. They move to `segments` when it arrives.
  std::shared_ptr<const Segment> open;
  // Set while a log ends in a line with no newline, and then shown instead of `open`: the slices
  // that are still open after that line, and the events that it gave. Never stored or followed.
  std::shared_ptr<const Segment> provisional;

  // The Snapshot::version at which it last changed.
  uint64_t changed_at = 0;

  // The segments that queries read.
  std::vector<const Segment*> VisibleSegments() const {
    std::vector<const Segment*> visible;
    visible.reserve(segments.size() + 1);
    for (const auto& segment : segments) visible.push_back(segment.get());
    if (const auto& head = provisional ? provisional : open) visible.push_back(head.get());
    return visible;
  }
};

// Everything that the daemon holds at one moment. Holding it keeps its segments readable and never
// blocks ingest. A source that has not changed is the same object in the next snapshot.
struct Snapshot {
  uint64_t version = 0;                                // Rises with every change.
  std::vector<std::shared_ptr<const Source>> sources;  // Sorted by id.
  // If false, it has only the sources that changed since an earlier snapshot, and none has gone.
  bool whole = true;
};

}  // namespace tracectl
