#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "daemon/model/event.h"
#include "daemon/model/label_table.h"
#include "daemon/store/segment/segment.h"
#include "daemon/store/segment/segment_writer.h"
#include "util/cancellation.h"

namespace tracectl {

// Collects events in any order, in memory, and makes a segment of them. Not thread-safe.
class SegmentBuilder {
 public:
  // Copies the event's text.
  void Add(const Event& event, uint32_t lane);
  void AddFlow(const EventKey& from, const EventKey& to, Label label);

  bool empty() const { return labels_.size() == 0; }

  // Returns a segment that lives on the heap, and leaves the builder empty.
  std::shared_ptr<const Segment> Build();

 private:
  struct LaneRows {
    EventKind kind = EventKind::kSlice;
    std::vector<Row> rows;
    Label last_label;
  };
  struct Text {
    uint64_t ordinal;
    size_t offset;  // Into `text_`, where the args are followed by the lines.
    uint32_t args_size;
    uint32_t lines_size;
  };

  void Empty();
  void WriteDetails(std::span<const Text> texts, SegmentWriter& writer) const;

  absl::flat_hash_map<uint64_t, LaneRows> lanes_;  // By track, above lane.
  LabelTable labels_;
  std::vector<Flow> flows_;
  std::vector<Text> texts_;
  std::string text_;
};

// Writes one segment with all the events of `inputs`, which belong to one generation of one
// source. Ids and lanes are kept. Fails with DataLoss if an input is damaged.
absl::Status MergeSegments(std::span<const std::shared_ptr<const Segment>> inputs, ByteSink sink,
                           const Cancellation& cancellation);

// Calls `visit(event, lane)` for every event of a small segment, in no particular order.
void ForEachEvent(const Segment& segment, absl::FunctionRef<void(const Event&, uint32_t)> visit);

}  // namespace tracectl
