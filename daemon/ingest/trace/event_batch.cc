#include "daemon/ingest/trace/event_batch.h"

#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "daemon/model/event.h"
#include "util/system/priority.h"

namespace tracectl {
namespace {

// A batch forgets its names past this many, as it does not pay to keep them if most are new.
constexpr uint32_t kMaxKeptNames = 16 << 10;
constexpr uint32_t kEventsBetweenPauses = 256;
// Keeps small ids apart from the keys of threads, which the collector adds.
constexpr uint64_t kKeySpacing = 0x9E3779B97F4A7C15;

}  // namespace

void EventBatchBuilder::Start() {
  if (batch_.labels.size() + batch_.track_owners.size() > kMaxKeptNames) {
    batch_ = {};
    labels_ = {};
    track_owners_ = {};
  }
  batch_.rows.clear();
  batch_.marks.clear();
  batch_.points.clear();
  batch_.descriptions.clear();
  batch_.end_args.clear();
  batch_.ordinals = 0;
  batch_.diagnostics = {};
}

void EventBatchBuilder::Finish() {
  batch_.details = details_.Take();
  batch_.trace_labels.resize(batch_.labels.size(), EventBatch::kUnknown);
  batch_.trace_tracks.resize(batch_.track_owners.size() * kTrackTypes, EventBatch::kUnknown);
}

void EventBatchBuilder::AddSlice(const ImportedEvent& event, int64_t dur_ns) {
  if (int64_t end_ns = 0; dur_ns != kOpenDuration &&
                          (dur_ns < 0 || __builtin_add_overflow(event.time_ns, dur_ns, &end_ns))) {
    batch_.diagnostics.Add(trace_diagnostics::kNoDuration, {event.offset});
    dur_ns = kOpenDuration;
  }
  AddRow(event, dur_ns, SliceTrackOf(event));
}

void EventBatchBuilder::AddInstant(const ImportedEvent& event) {
  AddRow(event, 0, TrackOf(TrackType::kInstants, event.pid, event.tid));
}

void EventBatchBuilder::AddSample(const ImportedEvent& event, double value) {
  AddRow(event, CounterPayload(value), TrackOf(TrackType::kCounter, event.pid, event.label.name));
}

void EventBatchBuilder::AddBegin(const ImportedEvent& event, uint64_t id) {
  SliceMark& mark = AddMark(event, id);
  mark.ordinal = TakeOrdinal(event);
  mark.label = labels_.Intern(event.label, batch_.labels);
}

void EventBatchBuilder::AddEnd(const ImportedEvent& event, uint64_t id) {
  SliceMark& mark = AddMark(event, id);
  mark.is_end = true;
  mark.args_offset = batch_.end_args.size();
  mark.args_size = event.args.size();
  absl::StrAppend(&batch_.end_args, event.args);
}

void EventBatchBuilder::AddFlowPoint(const ImportedEvent& event, uint64_t id, FlowPart part,
                                     FlowSlice slice) {
  batch_.points.push_back(
      {.key = id,
       .time_ns = event.time_ns,
       .offset = event.offset,
       .slice_ordinal = batch_.rows.size(),
       .label = labels_.Intern(event.label, batch_.labels),
       .track = SliceTrackOf(event),
       .part = part,
       .binding = slice == FlowSlice::kNext ? FlowPoint::kNextSlice : FlowPoint::kEnclosingSlice});
}

void EventBatchBuilder::DescribeProcess(absl::string_view pid, Description description) {
  batch_.descriptions.push_back({std::string(pid), std::nullopt, std::move(description)});
}

void EventBatchBuilder::DescribeThread(absl::string_view pid, absl::string_view tid,
                                       Description description) {
  batch_.descriptions.push_back({std::string(pid), std::string(tid), std::move(description)});
}

inline void EventBatchBuilder::AddRow(const ImportedEvent& event, int64_t payload, uint32_t track) {
  batch_.rows.emplace_back(event.time_ns, payload, TakeOrdinal(event),
                           labels_.Intern(event.label, batch_.labels), track);
}

SliceMark& EventBatchBuilder::AddMark(const ImportedEvent& event, uint64_t id) {
  const absl::string_view name = event.label.name;
  return batch_.marks.emplace_back(
      SliceMark{.key = event.async ? kKeySpacing / 2 + id : kKeySpacing * id,
                .time_ns = event.time_ns,
                .offset = event.offset,
                .track = SliceTrackOf(event),
                .name_hash = name.empty() ? 0 : absl::HashOf(name) >> 2 | 1,
                .async = event.async});
}

[[gnu::always_inline]] inline uint32_t EventBatchBuilder::TrackOf(TrackType type,
                                                                  absl::string_view pid,
                                                                  absl::string_view name) {
  if (++events_ % kEventsBetweenPauses == 0) GiveWayToUrgentWork();
  const uint32_t owner = track_owners_.InternLikelyLast({name, pid}, batch_.track_owners);
  return owner * kTrackTypes + static_cast<uint32_t>(type);
}

inline uint32_t EventBatchBuilder::SliceTrackOf(const ImportedEvent& event) {
  return TrackOf(event.async ? TrackType::kAsync : TrackType::kSlices, event.pid, event.tid);
}

inline uint64_t EventBatchBuilder::TakeOrdinal(const ImportedEvent& event) {
  if (!event.args.empty() || !event.lines.empty()) {
    details_.Add(batch_.ordinals, event.args, event.lines);
  }
  return batch_.ordinals++;
}

}  // namespace tracectl
