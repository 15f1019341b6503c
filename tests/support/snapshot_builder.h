#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/model/event.h"
#include "daemon/store/segment/segment_builder.h"
#include "daemon/store/snapshot.h"

namespace tracectl {

// Makes one source by hand, with real segments. Events get their ordinals in the order they are
// added, and the first lane in which they overlap nothing earlier.
class SourceBuilder {
 public:
  SourceInfo info;
  Layout layout;

  // Adds a track, and a process for it unless one with this rank and host exists.
  uint32_t AddTrack(Track track, std::optional<int32_t> rank = std::nullopt,
                    const std::string& host = "");

  // Sets the event's kind from its track, its ordinal, and unless it has one, its role.
  EventKey Add(Event event);
  void AddFlow(const EventKey& from, const EventKey& to, Label label = {"flow", "flow"});

  // Later events go into another segment.
  void SealSegment();

  // May be called again after adding more. Sets the extent to that of all events.
  std::shared_ptr<const Source> Build();

 private:
  SegmentBuilder segment_;
  std::vector<std::shared_ptr<const Segment>> sealed_;
  std::vector<std::vector<int64_t>> lane_ends_;  // By track.
  uint64_t next_ordinal_ = 0;
};

class SnapshotBuilder {
 public:
  // Sources get the ids 1, 2, ... and are complete. The reference stays valid.
  SourceBuilder& AddSource(const std::string& path, SourceFormat format = SourceFormat::kTrace,
                           const std::string& run = "run");

  std::shared_ptr<const Snapshot> Build();

 private:
  std::deque<SourceBuilder> sources_;
};

}  // namespace tracectl
