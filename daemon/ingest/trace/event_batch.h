#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/chrome_json/trace_event.h"
#include "daemon/ingest/trace/label_cache.h"
#include "daemon/ingest/trace/records.h"
#include "daemon/ingest/trace/track_table.h"
#include "daemon/model/diagnostics.h"
#include "daemon/model/label_table.h"
#include "daemon/store/segment/detail_block.h"

namespace tracectl {

// The events of one chunk as records, numbered with no knowledge of other chunks.
struct EventBatch {
  static constexpr uint32_t kUnknown = UINT32_MAX;

  std::vector<TrackRow> rows;
  std::vector<SliceMark> marks;
  std::vector<FlowPoint> points;  // Until bound, slice_ordinal is the number of rows before it.
  std::vector<TrackMetadata> metadata;
  std::vector<DetailBlock> details;
  std::string end_args;
  uint64_t ordinals = 0;
  Diagnostics diagnostics;

  // These outlast a chunk, so that a name that comes again costs the collector nothing.
  LabelTable labels;
  // A name, and the pid as its category. Track t belongs to owner t / kTrackRoles.
  LabelTable track_owners;
  // What the collector calls each label and track, or kUnknown.
  std::vector<uint32_t> trace_labels;
  std::vector<uint32_t> trace_tracks;
};

// Fills one EventBatch after another. Not thread-safe, and costly to make.
class EventBatchBuilder {
 public:
  void Start();
  void Add(const TraceEvent& event);
  void Finish();

  EventBatch& batch() { return batch_; }

 private:
  void AddSlice(const TraceEvent& event);
  void AddInstant(const TraceEvent& event);
  void AddCounter(const TraceEvent& event);
  void AddSample(const TraceEvent& event, TrackRole role, double value);
  void AddMark(const TraceEvent& event, bool is_end, std::optional<uint64_t> async_key);
  void AddFlowPoint(const TraceEvent& event, FlowPoint::Role role);

  uint32_t TrackOf(TrackRole role, absl::string_view pid, absl::string_view name);
  uint32_t ThreadTrack(TrackRole role, const TraceEvent& event);
  uint32_t LabelOf(const TraceEvent& event);
  uint64_t TakeOrdinal(absl::string_view args);

  EventBatch batch_;
  DetailBlockBuilder details_;
  std::string series_;  // The name of the counter series that is being added to.
  LabelCache labels_;
  LabelCache track_owners_;
};

}  // namespace tracectl
