#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "daemon/model/source_info.h"
#include "daemon/model/track.h"
#include "daemon/store/catalog/durable_source.h"
#include "daemon/store/disk/stored_segment.h"
#include "daemon/store/segment/segment.h"

namespace tracectl {

// One change to a source, which readers see whole or not at all.
struct SourceUpdate {
  // These replace what the source had; snapshot.h explains them.
  SourceInfo info;
  std::shared_ptr<const Layout> layout;  // Null keeps the layout.
  std::shared_ptr<const Segment> open;
  std::shared_ptr<const Segment> provisional;

  // Drops all earlier events. Needs `resume_state`.
  bool replace = false;
  // New events: built on the heap, or written through Store::NewSegment(). Both are optional.
  std::shared_ptr<const Segment> added;
  std::optional<StoredSegment> written;

  // Makes this update a checkpoint: the store commits the source as it is now together with these
  // bytes, and after a crash it has exactly that. A source with no checkpoint is never stored.
  std::optional<std::string> resume_state;
};

struct SourceSummary {
  uint64_t id = 0;
  SourceState state = SourceState::kLoading;
  SourceHistory history;
};

}  // namespace tracectl
