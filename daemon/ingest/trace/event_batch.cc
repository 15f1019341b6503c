#include "daemon/ingest/trace/event_batch.h"

#include <charconv>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/chrome_json/producers.h"
#include "daemon/formats/chrome_json/trace_diagnostics.h"
#include "daemon/model/event.h"
#include "util/text/decimal.h"

namespace tracectl {
namespace {

// A batch forgets its names past this many, as it does not pay to keep them if most are new.
constexpr uint32_t kMaxKeptNames = 16 << 10;

// Each series of a counter repeats its name, so one event could otherwise fill the heap.
constexpr size_t kMaxSeriesBytes = 1 << 20;

// Two numeric ids of one scope never share a key, and rising ones stay in order. For any other two
// ids the chance is 2^-64.
uint64_t KeyOfId(const TraceEvent& event, absl::string_view scope = "") {
  uint64_t id = 0;
  const auto [end, error] = std::from_chars(event.id.begin(), event.id.end(), id);
  if (error != std::errc() || end != event.id.end()) id = absl::HashOf(event.id);
  return id + absl::HashOf(event.category, scope, event.id_is_local ? event.pid : "");
}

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
  batch_.metadata.clear();
  batch_.end_args.clear();
  batch_.ordinals = 0;
  batch_.diagnostics = {};
}

void EventBatchBuilder::Finish() {
  batch_.details = details_.Take();
  batch_.trace_labels.resize(batch_.labels.size(), EventBatch::kUnknown);
  batch_.trace_tracks.resize(batch_.track_owners.size() * kTrackRoles, EventBatch::kUnknown);
}

void EventBatchBuilder::Add(const TraceEvent& event) {
  if (event.phase == 'M') {
    if (auto metadata = TrackMetadata::From(event)) batch_.metadata.push_back(*std::move(metadata));
    return;
  }
  if (!event.start_ns && absl::StrContains("XiIRnCBEbeSFstf", event.phase)) {
    return batch_.diagnostics.Add(trace_diagnostics::kBadTime, {event.offset});
  }
  switch (event.phase) {
    case 'X':
      return event.category == kInstantCategory ? AddInstant(event) : AddSlice(event);
    case 'i':
    case 'I':
    case 'R':
    case 'n':
      return AddInstant(event);
    case 'C':
      return AddCounter(event);
    case 'B':
    case 'E':
      return AddMark(event, event.phase == 'E', std::nullopt);
    case 'b':
    case 'e':
      return AddMark(event, event.phase == 'e', KeyOfId(event));
    case 'S':
    case 'F':
      return AddMark(event, event.phase == 'F', KeyOfId(event, absl::StrCat("S", event.name)));
    case 'T':  // Steps between S and F.
    case 'p':
      return;
    case 's':
      return AddFlowPoint(event, FlowPoint::kStart);
    case 't':
      return AddFlowPoint(event, FlowPoint::kStep);
    case 'f':
      return AddFlowPoint(event, FlowPoint::kEnd);
    default:
      return batch_.diagnostics.Add(trace_diagnostics::kUnknownPhase, {event.offset});
  }
}

void EventBatchBuilder::AddSlice(const TraceEvent& event) {
  int64_t dur_ns = event.dur_ns.value_or(kOpenDuration);
  if (int64_t end_ns = 0; dur_ns < 0 || __builtin_add_overflow(*event.start_ns, dur_ns, &end_ns)) {
    batch_.diagnostics.Add(trace_diagnostics::kNoDuration, {event.offset});
    dur_ns = kOpenDuration;
  }
  batch_.rows.emplace_back(*event.start_ns, dur_ns, TakeOrdinal(event.args), LabelOf(event),
                           ThreadTrack(TrackRole::kSlices, event));
}

void EventBatchBuilder::AddInstant(const TraceEvent& event) {
  batch_.rows.emplace_back(*event.start_ns, 0, TakeOrdinal(event.args), LabelOf(event),
                           ThreadTrack(TrackRole::kInstants, event));
  const std::optional<MemorySample> memory = ReadMemorySample(event);
  if (!memory) return;
  for (const auto& [bytes, suffix] : {std::pair(memory->allocated_bytes, " allocated"),
                                      std::pair(memory->reserved_bytes, " reserved")}) {
    series_.assign(memory->device).append(suffix);
    if (bytes) AddSample(event, TrackRole::kMemory, *bytes);
  }
}

void EventBatchBuilder::AddCounter(const TraceEvent& event) {
  const size_t series_bytes =
      16 + event.name.size() + event.id.size() + event.category.size() + event.pid.size();
  if (event.fields.size() > 1 && event.fields.size() * series_bytes > kMaxSeriesBytes) {
    return batch_.diagnostics.Add(trace_diagnostics::kTooManySeries, {event.offset});
  }
  for (const auto& [key, text] : event.fields) {
    const std::optional<double> value = ParseFiniteNumber(text);
    if (!value) {
      batch_.diagnostics.Add(trace_diagnostics::kCounterNotNumber, {event.offset});
      continue;
    }
    series_.assign(event.name.data(), event.name.size());
    if (!event.id.empty()) absl::StrAppend(&series_, "[", event.id, "]");
    if (!key.empty() && key != event.name && key != "value") {
      absl::StrAppend(&series_, series_.empty() ? "" : " ", key);
    }
    AddSample(event, TrackRole::kCounter, *value);
  }
}

void EventBatchBuilder::AddSample(const TraceEvent& event, TrackRole role, double value) {
  const absl::string_view category = role == TrackRole::kMemory ? "memory" : event.category;
  batch_.rows.emplace_back(*event.start_ns, CounterPayload(value), batch_.ordinals++,
                           labels_.Intern({series_, category}, batch_.labels),
                           TrackOf(role, event.pid, series_));
}

void EventBatchBuilder::AddMark(const TraceEvent& event, bool is_end,
                                std::optional<uint64_t> async_key) {
  SliceMark mark = {.key = async_key.value_or(0),
                    .time_ns = *event.start_ns,
                    .offset = event.offset,
                    .track = async_key ? TrackOf(TrackRole::kAsync, event.pid, event.category)
                                       : ThreadTrack(TrackRole::kSlices, event),
                    .name_hash = event.name.empty() ? 0 : absl::HashOf(event.name) >> 2 | 1,
                    .is_end = is_end,
                    .async = async_key.has_value()};
  if (is_end) {
    mark.args_offset = batch_.end_args.size();
    mark.args_size = event.args.size();
    absl::StrAppend(&batch_.end_args, event.args);
  } else {
    mark.ordinal = TakeOrdinal(event.args);
    mark.label = LabelOf(event);
  }
  batch_.marks.push_back(mark);
}

void EventBatchBuilder::AddFlowPoint(const TraceEvent& event, FlowPoint::Role role) {
  const bool enclosing = role != FlowPoint::kEnd || event.binds_enclosing;
  batch_.points.push_back(
      {.key = KeyOfId(event),
       .time_ns = *event.start_ns,
       .offset = event.offset,
       .slice_ordinal = batch_.rows.size(),
       .label = LabelOf(event),
       .track = ThreadTrack(TrackRole::kSlices, event),
       .role = role,
       .binding = enclosing ? FlowPoint::kEnclosingSlice : FlowPoint::kNextSlice});
}

uint32_t EventBatchBuilder::TrackOf(TrackRole role, absl::string_view pid, absl::string_view name) {
  const uint32_t owner = track_owners_.Intern({name, pid}, batch_.track_owners);
  return owner * kTrackRoles + static_cast<uint32_t>(role);
}

inline uint32_t EventBatchBuilder::ThreadTrack(TrackRole role, const TraceEvent& event) {
  return TrackOf(role, event.pid, event.tid);
}

inline uint32_t EventBatchBuilder::LabelOf(const TraceEvent& event) {
  return labels_.Intern({event.name, event.category}, batch_.labels);
}

uint64_t EventBatchBuilder::TakeOrdinal(absl::string_view args) {
  if (!args.empty()) details_.Add(batch_.ordinals, args);
  return batch_.ordinals++;
}

}  // namespace tracectl
