#include "daemon/ingest/trace/collected_trace.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "daemon/formats/trace/profilers.h"
#include "util/status_macros.h"

namespace tracectl {

TraceEvents& TraceCollector::events() {
  constexpr size_t kUsualEventBytes = 128;
  if (++own_events_ * kUsualEventBytes > batch_bytes()) Flush();
  return *own_batch_;
}

void TraceCollector::Flush() {
  own_batch_->Finish();
  status_.Update(options_.cancellation.Check());
  if (status_.ok() && Append(*own_batch_).ok()) status_ = Spill();
  own_batch_->Start();
  own_events_ = 0;
}

// This is serial, so it does little per event.
absl::Status TraceCollector::Append(TraceBatch& finished) {
  EventBatch& batch = static_cast<EventBatchBuilder&>(finished).batch();  // From NewBatch().
  trace_.diagnostics.Merge(batch.diagnostics);
  for (const auto& [pid, tid, description] : batch.descriptions) {
    trace_.tracks.Describe(pid, tid, description);
  }
  AddRows(batch);
  AddFlowPoints(batch);
  status_.Update(AddMarksAndDetails(batch));
  if (!batch.rows.empty()) last_row_ = batch.rows.back();
  ordinals_ += batch.ordinals;
  status_.Update(CheckLimits());
  return status_;
}

absl::Status TraceCollector::Spill() {
  absl::Status status = writer_.status();
  status.Update(trace_.rows.Spill());
  status.Update(trace_.marks.Spill());
  status.Update(trace_.unbound_points.Spill());
  status.Update(trace_.flow_points.Spill());
  return status;
}

void TraceCollector::AddRows(EventBatch& batch) {
  for (TrackRow& row : batch.rows) {
    row.ordinal += ordinals_;
    row.label = TraceLabel(batch, row.label);
    row.track = TraceTrack(batch, row.track);
    trace_.tracks.AddEvent(row.track, row.ordinal, evidence_[row.label].device);
  }
  trace_.rows.Add(batch.rows);
}

void TraceCollector::AddFlowPoints(EventBatch& batch) {
  for (FlowPoint& point : batch.points) {
    point.label = TraceLabel(batch, point.label);
    point.track = TraceTrack(batch, point.track);
    if (point.part == FlowPart::kEnd && evidence_[point.label].flow_ends_on_device) {
      trace_.tracks.AddEvidence(point.track, Device::kGpu);
    }
    // Kineto writes a point right after its slice, at that slice's start. Other slices may start
    // then too, so only the file's order tells.
    const auto before = point.slice_ordinal == 0 ? last_row_ : batch.rows[point.slice_ordinal - 1];
    if (before && before->track == point.track && before->start_ns == point.time_ns) {
      point.Bind(before->start_ns, before->ordinal);
    }
  }
  const auto unbound = std::ranges::stable_partition(
      batch.points, [](const FlowPoint& point) { return point.binding == FlowPoint::kBound; });
  trace_.flow_points.Add({batch.points.begin(), unbound.begin()});
  trace_.unbound_points.Add(unbound);
}

absl::Status TraceCollector::AddMarksAndDetails(EventBatch& batch) {
  uint64_t args_base = 0;
  if (!batch.end_args.empty()) {
    ASSIGN_OR_RETURN(args_base, trace_.held_details.HoldEndArgs(batch.end_args));
  }
  bool has_begins = false;
  for (SliceMark& mark : batch.marks) {
    mark.track = TraceTrack(batch, mark.track);
    if (!mark.async) mark.key += uint64_t{mark.track} << kNeighbourKeyBits;
    if (mark.is_end) {
      mark.args_offset += args_base;
      continue;
    }
    has_begins = true;
    mark.ordinal += ordinals_;
    mark.label = TraceLabel(batch, mark.label);
    trace_.tracks.AddEvent(mark.track, mark.ordinal, evidence_[mark.label].device);
  }
  trace_.marks.Add(batch.marks);
  if (has_begins) return trace_.held_details.HoldBlocks(batch.details, ordinals_, batch.ordinals);
  writer_.AddDetails(batch.details, ordinals_);
  return absl::OkStatus();
}

absl::Status TraceCollector::CheckLimits() const {
  const auto refuse = [](size_t limit, absl::string_view what) {
    return absl::InvalidArgumentError(absl::StrCat("the trace has more than the limit of ", limit,
                                                   " ", what, "; record a shorter one"));
  };
  if (trace_.tracks.size() > kMaxTraceTracks) return refuse(kMaxTraceTracks, "tracks");
  if (trace_.labels.size() > kMaxTraceLabels) return refuse(kMaxTraceLabels, "distinct names");
  if (name_bytes_ + trace_.tracks.name_bytes() > kMaxTraceNameBytes) {
    return refuse(kMaxTraceNameBytes, "bytes of names");
  }
  return absl::OkStatus();
}

inline uint32_t TraceCollector::TraceLabel(EventBatch& batch, uint32_t label) {
  uint32_t& known = batch.trace_labels[label];
  if (known != EventBatch::kUnknown) return known;
  const Label text = batch.labels[label];
  known = trace_.labels.Intern(text);
  if (known == evidence_.size()) {
    evidence_.push_back({DeviceOfCategory(text.category), FlowEndsOnDevice(text.category)});
    name_bytes_ += text.name.size() + text.category.size();
  }
  return known;
}

inline uint32_t TraceCollector::TraceTrack(EventBatch& batch, uint32_t track) {
  uint32_t& known = batch.trace_tracks[track];
  if (known != EventBatch::kUnknown) return known;
  const Label owner = batch.track_owners[track / kTrackTypes];
  const auto type = static_cast<TrackType>(track % kTrackTypes);
  return known = trace_.tracks.Intern(type, owner.category, owner.name);
}

}  // namespace tracectl
