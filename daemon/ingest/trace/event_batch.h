#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/trace/trace_builder.h"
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

  struct Described {
    std::string pid;
    std::optional<std::string> tid;
    Description description;
  };

  std::vector<TrackRow> rows;
  std::vector<SliceMark> marks;
  std::vector<FlowPoint> points;  // Until bound, slice_ordinal is the number of rows before it.
  std::vector<Described> descriptions;
  std::vector<DetailBlock> details;
  std::string end_args;
  uint64_t ordinals = 0;
  Diagnostics diagnostics;

  // These outlast a chunk, so that a name that comes again costs the collector nothing.
  LabelTable labels;
  // A name, and the pid as its category. Track t belongs to owner t / kTrackTypes.
  LabelTable track_owners;
  // What the collector calls each label and track, or kUnknown.
  std::vector<uint32_t> trace_labels;
  std::vector<uint32_t> trace_tracks;
};

// Fills one EventBatch after another.
class EventBatchBuilder final : public TraceBatch {
 public:
  void Start() override;
  void AddSlice(const ImportedEvent& event, int64_t dur_ns) override;
  void AddInstant(const ImportedEvent& event) override;
  void AddSample(const ImportedEvent& event, double value) override;
  void AddBegin(const ImportedEvent& event, uint64_t id) override;
  void AddEnd(const ImportedEvent& event, uint64_t id) override;
  void AddFlowPoint(const ImportedEvent& event, uint64_t id, FlowPart part,
                    FlowSlice slice) override;
  void DescribeProcess(absl::string_view pid, Description description) override;
  void DescribeThread(absl::string_view pid, absl::string_view tid,
                      Description description) override;
  Diagnostics& diagnostics() override { return batch_.diagnostics; }
  void Finish() override;

  EventBatch& batch() { return batch_; }

 private:
  void AddRow(const ImportedEvent& event, int64_t payload, uint32_t track);
  SliceMark& AddMark(const ImportedEvent& event, uint64_t id);
  uint32_t TrackOf(TrackType type, absl::string_view pid, absl::string_view name);
  uint32_t SliceTrackOf(const ImportedEvent& event);
  uint64_t TakeOrdinal(const ImportedEvent& event);

  EventBatch batch_;
  DetailBlockBuilder details_;
  uint32_t events_ = 0;
  LabelCache labels_;
  LabelCache track_owners_;
};

}  // namespace tracectl
