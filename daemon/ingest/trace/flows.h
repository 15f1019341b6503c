#pragma once

#include <cstdint>
#include <deque>

#include "absl/status/status.h"
#include "daemon/ingest/trace/collected_trace.h"
#include "daemon/ingest/trace/records.h"
#include "daemon/ingest/trace/track_table.h"
#include "daemon/store/segment/segment_writer.h"

namespace tracectl {

// Finds the slices of one partition's unbound flow points, as its rows go by in order, and passes
// the points on to the trace's flow_points.
class FlowBinder {
 public:
  FlowBinder(CollectedTrace& trace, uint32_t partition)
      : points_(trace.unbound_points, partition), bound_(trace.flow_points) {}

  void AddSlice(const TrackRow& slice) {
    if (points_.Peek() != nullptr) BindUpTo(slice);
  }

  absl::Status Finish();

 private:
  struct Enclosing {
    TrackRow slice;
    int64_t end_ns;
  };

  void BindUpTo(const TrackRow& slice);
  void BindNextPoint(const TrackRow* next_slice);

  UnboundPointSorter::Reader points_;
  FlowSorter::Feeder bound_;
  // The slices of one track that may yet be the innermost at some time. Their ends fall.
  std::deque<Enclosing> enclosing_;
};

// Draws the arrows, once all points are bound. Each step or end gets one from the latest start or
// step of its flow at or before its time, or failing that, from the flow's only start.
absl::Status WriteFlows(CollectedTrace& trace, const TrackPlan& plan, SegmentWriter& writer);

}  // namespace tracectl
