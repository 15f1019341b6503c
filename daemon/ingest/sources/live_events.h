#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/formats/log_sink.h"
#include "daemon/index/live_lanes.h"
#include "daemon/ingest/rotation/resume_state.pb.h"
#include "daemon/store/segment/segment.h"
#include "daemon/store/segment/segment_builder.h"

namespace tracectl {

// In 1973. An earlier time is a stray, unless the source has no others.
inline constexpr int64_t kFirstPlausibleDateNs = 100'000'000'000'000'000;

// Gives the events of one growing source their lanes, and packs them into segments: one of the
// slices that are open, and one of all else that has come since the last. Not thread-safe.
class LiveEvents final : public LogSink {
 public:
  // Goes on from Save() and the open() of that moment, or starts afresh from empty ones.
  LiveEvents(const stored::LiveState& saved, std::shared_ptr<const Segment> open);

  void Add(const Event& event) override;
  void Close(const Event& slice) override;
  void Abandon(const EventKey& slice) override;

  // The events that are final, since the last call. Null if there are none.
  std::shared_ptr<const Segment> TakeFinished();
  // Null if there are none. The same object until they change.
  const std::shared_ptr<const Segment>& open();
  // Both kinds in one segment, which is never null. For an object that is then thrown away.
  std::shared_ptr<const Segment> TakeAll();

  // About how much memory TakeFinished() would free.
  size_t finished_bytes() const { return finished_bytes_; }
  // Rises with every event that is added or closed.
  uint64_t changes() const { return changes_; }
  // Of all events ever added, leaving out stray times.
  Extent extent() const { return dated_.empty() ? undated_ : dated_; }

  void Save(stored::LiveState& state) const;

 private:
  // An event that owns its text.
  struct OpenSlice {
    uint32_t track;
    uint32_t lane;
    int64_t start_ns;
    std::string text;              // Its name, category, args and lines.
    std::array<uint32_t, 3> ends;  // Of the first three.
    Role role;

    static OpenSlice Of(const Event& event, uint32_t lane);
    Event View(uint64_t ordinal) const;
  };

  void Finish(const Event& event, uint32_t lane);
  void Cover(const Event& event);

  std::vector<LiveLanes> lanes_;                          // By track.
  absl::flat_hash_map<uint64_t, OpenSlice> open_slices_;  // By ordinal.
  std::shared_ptr<const Segment> open_;                   // Null if out of date.
  SegmentBuilder finished_;
  size_t finished_bytes_ = 0;
  uint64_t changes_ = 0;
  Extent dated_;
  Extent undated_;
};

}  // namespace tracectl
