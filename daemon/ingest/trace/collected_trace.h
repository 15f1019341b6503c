#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "daemon/formats/trace/trace_builder.h"
#include "daemon/ingest/trace/event_batch.h"
#include "daemon/ingest/trace/held_details.h"
#include "daemon/ingest/trace/records.h"
#include "daemon/ingest/trace/trace_loader.h"
#include "daemon/ingest/trace/track_table.h"
#include "daemon/model/label_table.h"
#include "daemon/store/segment/segment_writer.h"

namespace tracectl {

// Names and tracks stay on the heap, so a trace with more is refused.
inline constexpr size_t kMaxTraceTracks = 2'000'000;
inline constexpr size_t kMaxTraceLabels = 10'000'000;
inline constexpr size_t kMaxTraceNameBytes = size_t{1} << 30;

// All that the first pass over a trace leaves for the second.
struct CollectedTrace {
  explicit CollectedTrace(const TraceLoadOptions& options)
      : rows(options),
        marks(options),
        unbound_points(options),
        flow_points(options),
        held_details(options) {}

  TraceFacts facts;
  Diagnostics diagnostics;
  LabelTable labels;
  TrackTable tracks;
  RowSorter rows;
  MarkSorter marks;
  UnboundPointSorter unbound_points;
  FlowSorter flow_points;
  HeldDetails held_details;
};

// The first pass. It gives the events of one batch after another their numbers within the trace.
class TraceCollector final : public TraceBuilder {
 public:
  TraceCollector(CollectedTrace& trace, const TraceLoadOptions& options, SegmentWriter& writer)
      : trace_(trace), options_(options), writer_(writer) {}

  TraceFacts& facts() override { return trace_.facts; }
  TraceEvents& events() override;
  absl::Status status() const override { return status_; }
  std::unique_ptr<TraceBatch> NewBatch() override { return std::make_unique<EventBatchBuilder>(); }
  absl::Status Append(TraceBatch& finished) override;
  absl::Status Spill() override;
  size_t batch_bytes() const override { return options_.chunk_bytes; }

  // Passes on what was added through events().
  void Flush();

 private:
  void AddRows(EventBatch& batch);
  void AddFlowPoints(EventBatch& batch);
  absl::Status AddMarksAndDetails(EventBatch& batch);
  absl::Status CheckLimits() const;

  uint32_t TraceLabel(EventBatch& batch, uint32_t label);
  uint32_t TraceTrack(EventBatch& batch, uint32_t track);

  struct LabelEvidence {
    std::optional<Device> device;
    bool flow_ends_on_device;
  };

  CollectedTrace& trace_;
  const TraceLoadOptions& options_;
  SegmentWriter& writer_;
  absl::Status status_;
  const std::unique_ptr<TraceBatch> own_batch_ = NewBatch();
  size_t own_events_ = 0;
  uint64_t ordinals_ = 0;
  size_t name_bytes_ = 0;
  std::vector<LabelEvidence> evidence_;  // By label.
  std::optional<TrackRow> last_row_;     // Of the batches before.
};

// The second pass begins by turning begins and ends into rows, and noting the args that ends add. A
// begin that is never closed stays open. Async slices of one id that lie within each other move to
// tracks that are call stacks.
absl::Status PairSlices(CollectedTrace& trace, const TraceLoadOptions& options);

// It then merges each track's rows, adds the base time, gives them lanes and roles, and writes
// them. On the way it binds flow points to their slices. Returns the rows' extent, without stray
// times.
absl::StatusOr<Extent> WriteTracks(CollectedTrace& trace, const TrackPlan& plan,
                                   const RoleNames& role_names, SegmentWriter& writer);

}  // namespace tracectl
