#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "daemon/index/lane_assigner.h"
#include "daemon/index/strip.h"
#include "daemon/ingest/trace/collected_trace.h"
#include "daemon/ingest/trace/flows.h"
#include "util/sort.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// A track with very many lanes writes shorter strips rather than hold more rows than this.
constexpr size_t kMaxBufferedRows = 256 << 10;

// In a trace with more distinct names, a track may have to work out the role of one again.
constexpr uint32_t kMaxRememberedLabels = 64 << 10;

// The extent of a trace, with the events that may be strays kept apart.
struct SuspectExtents {
  void Include(const SuspectExtents& other) {
    sure.Include(other.sure);
    at_zero.Include(other.at_zero);
    window_end.Include(other.window_end);
  }

  // A suspect is a stray if it starts over a minute, and over ten times their span, from the rest.
  Extent WithoutStrays() const {
    const double span_ns = static_cast<double>(sure.last_ns) - sure.first_ns;
    Extent extent = sure;
    for (const Extent& suspects : {at_zero, window_end}) {
      const double start_ns = suspects.first_ns;
      const double gap_ns = std::max(sure.first_ns - start_ns, start_ns - sure.last_ns);
      if (sure.empty() || gap_ns <= std::max(60e9, 10 * span_ns)) extent.Include(suspects);
    }
    return extent;
  }

  Extent sure;
  Extent at_zero;     // Profilers write a `ts` of 0 where they have none.
  Extent window_end;  // Kineto's mark of it can be more than a day late.
};

// Gathers one track's rows by lane, and writes them a strip at a time.
class LaneBuffers {
 public:
  LaneBuffers(uint32_t track, uint32_t first_lane, EventKind kind, SegmentWriter& writer)
      : track_(track), first_lane_(first_lane), kind_(kind), writer_(writer) {}

  void Add(uint32_t lane, const Row& row) {
    if (lane >= lanes_.size()) lanes_.resize(lane + 1);
    lanes_[lane].push_back(row);
    ++buffered_;
    if (lanes_[lane].size() == kStripRows) Write(lane);
    if (buffered_ == kMaxBufferedRows) WriteAll();
  }

  void WriteAll() {
    for (uint32_t lane = 0; lane < lanes_.size(); ++lane) Write(lane);
    lanes_.clear();
  }

 private:
  void Write(uint32_t lane) {
    std::vector<Row>& rows = lanes_[lane];
    // Rows of equal start came longest first, but are stored in file order.
    SortNearlySorted(std::span(rows),
                     [](const Row& a, const Row& b) { return StartsBefore(a, b); });
    writer_.AddRows(track_, first_lane_ + lane, kind_, rows);
    buffered_ -= rows.size();
    rows.clear();
  }

  const uint32_t track_;
  const uint32_t first_lane_;
  const EventKind kind_;
  SegmentWriter& writer_;
  std::vector<std::vector<Row>> lanes_;
  size_t buffered_ = 0;
};

// Puts one track's rows into lanes, with annotations in lanes of their own above the rest. On a GPU
// those are whatever is not its work, so that a kernel keeps its lane under them. On a thread they
// are the phases that do not fit into its call stack, as one does that `__enter__` begins.
class TrackLanes {
 public:
  TrackLanes(uint32_t index, const Track& track, SegmentWriter& writer)
      : index_(index),
        track_(track),
        writer_(writer),
        rows_(index, 0, track.kind, writer),
        annotation_rows_(index, kMaxLanes, track.kind, writer) {}

  void AddPoint(const Row& row) { rows_.Add(0, row); }

  void AddSlice(const Row& row, int64_t end_ns, Role role) {
    const bool annotates = track_.device == Device::kGpu
                               ? !IsGpuWork(role)
                               : IsPhase(role) && lanes_.WouldOverhang(row.start_ns, end_ns);
    if (!annotates || track_.async ||
        annotation_lanes_.FirstFree(row.start_ns) >= kMaxAnnotationLanes) {
      return rows_.Add(lanes_.Assign(row.start_ns, end_ns), row);
    }
    const uint32_t lane = annotation_lanes_.Assign(row.start_ns, end_ns);
    annotation_depth_ = std::max(annotation_depth_, lane + 1);
    annotation_rows_.Add(lane, row);
  }

  void Finish() {
    rows_.WriteAll();
    annotation_rows_.WriteAll();
    if (annotation_depth_ > 0) writer_.RaiseLanes(index_, annotation_depth_);
  }

 private:
  static constexpr uint32_t kMaxAnnotationLanes = 64;

  const uint32_t index_;
  const Track& track_;
  SegmentWriter& writer_;
  LaneAssigner lanes_;
  LaneAssigner annotation_lanes_;
  LaneBuffers rows_;
  LaneBuffers annotation_rows_;
  uint32_t annotation_depth_ = 0;
};

// Gives labels the roles that their names imply on a track. A label with a role is a new one, which
// waits here so that all threads can read the trace's table without a lock.
class LabelRoles {
 public:
  LabelRoles(LabelTable& labels, const RoleNames& names) : labels_(labels), names_(names) {}

  // The label to store, and its role. Thread-safe.
  std::pair<uint32_t, Role> Resolve(const Process& process, const Track& track, uint32_t index) {
    Label label = labels_[index];
    // An export's roles were settled when it was first read.
    if (label.role != Role::kNone || !process.origin.empty()) return {index, label.role};
    label.role = names_.Of({.logged = process.logged,
                            .kind = track.kind,
                            .device = track.device,
                            .process = process.name.empty() ? process.pid : process.name,
                            .track = track.name.empty() ? track.tid : track.name,
                            .category = label.category,
                            .name = label.name});
    if (label.role == Role::kNone) return {index, Role::kNone};
    if (const std::optional<uint32_t> stated = labels_.Find(label)) return {*stated, label.role};
    const absl::MutexLock lock(&mu_);
    return {labels_.size() + added_.Intern(label), label.role};
  }

  // Puts the new labels into the table, under the numbers that Resolve() gave.
  void Finish() {
    const absl::MutexLock lock(&mu_);
    for (uint32_t i = 0; i < added_.size(); ++i) labels_.Intern(added_[i]);
  }

 private:
  LabelTable& labels_;
  const RoleNames& names_;
  absl::Mutex mu_;
  LabelTable added_ ABSL_GUARDED_BY(mu_);
};

// Writes the tracks of one partition.
class PartitionWriter {
 public:
  PartitionWriter(CollectedTrace& trace, const TrackPlan& plan, LabelRoles& roles,
                  uint32_t partition, SegmentWriter& writer, Diagnostics& diagnostics)
      : roles_(roles),
        resolved_(std::min(std::bit_ceil(trace.labels.size()), kMaxRememberedLabels)),
        base_ns_(trace.facts.base_ns),
        plan_(plan),
        writer_(writer),
        diagnostics_(diagnostics),
        rows_(trace.rows, partition),
        binder_(trace, partition) {}

  absl::StatusOr<SuspectExtents> Write() {
    while (const TrackRow* row = rows_.Peek()) WriteTrack(row->track);
    RETURN_IF_ERROR(rows_.status());
    RETURN_IF_ERROR(binder_.Finish());
    return extents_;
  }

 private:
  struct Resolved {
    uint32_t track = UINT32_MAX;
    uint32_t label = 0;
    std::pair<uint32_t, Role> result;
  };

  void WriteTrack(uint32_t track) {
    const uint32_t stored = plan_.stored_index[track];
    const EventKind kind = plan_.layout.tracks[stored].kind;
    TrackLanes lanes(stored, plan_.layout.tracks[stored], writer_);
    for (; rows_.Peek() != nullptr && rows_.Peek()->track == track; rows_.Pop()) {
      const TrackRow& next = *rows_.Peek();
      const auto [label, role] = LabelOf(next, stored);
      Row row = {.payload = next.payload, .ordinal = next.ordinal, .label = label};
      if (__builtin_add_overflow(next.start_ns, base_ns_, &row.start_ns)) {
        diagnostics_.Add(trace_diagnostics::kBadTime, {});
        continue;
      }
      int64_t last_ns = row.start_ns;
      if (kind == EventKind::kSlice) {
        binder_.AddSlice(next);
        last_ns = EndOrOpen(row);
        lanes.AddSlice(row, row.payload == kOpenDuration ? kMaxTime : last_ns, role);
      } else {
        lanes.AddPoint(row);
      }
      ExtentOf(kind, role, next).Include({row.start_ns, last_ns});
    }
    lanes.Finish();
  }

  std::pair<uint32_t, Role> LabelOf(const TrackRow& row, uint32_t stored) {
    Resolved& known = resolved_[row.label & (resolved_.size() - 1)];
    if (known.track != stored || known.label != row.label) [[unlikely]] {
      const Track& track = plan_.layout.tracks[stored];
      known = {stored, row.label,
               roles_.Resolve(plan_.layout.processes[track.process], track, row.label)};
    }
    return known.result;
  }

  // The slice's end, or its start if it is open. One that the base pushed out of range is opened.
  int64_t EndOrOpen(Row& slice) {
    if (slice.payload == kOpenDuration) return slice.start_ns;
    if (int64_t end = 0; !__builtin_add_overflow(slice.start_ns, slice.payload, &end)) return end;
    diagnostics_.Add(trace_diagnostics::kNoDuration, {});
    slice.payload = kOpenDuration;
    return slice.start_ns;
  }

  Extent& ExtentOf(EventKind kind, Role role, const TrackRow& row) {
    if (row.start_ns == 0) return extents_.at_zero;
    const bool window_end = kind == EventKind::kInstant && role == Role::kRecording;
    return window_end ? extents_.window_end : extents_.sure;
  }

  LabelRoles& roles_;
  std::vector<Resolved> resolved_;  // By the low bits of the label.
  const int64_t base_ns_;
  const TrackPlan& plan_;
  SegmentWriter& writer_;
  Diagnostics& diagnostics_;
  RowSorter::Reader rows_;
  FlowBinder binder_;
  SuspectExtents extents_;
};

}  // namespace

absl::StatusOr<Extent> WriteTracks(CollectedTrace& trace, const TrackPlan& plan,
                                   const RoleNames& role_names, SegmentWriter& writer) {
  LabelRoles roles(trace.labels, role_names);
  RETURN_IF_ERROR(trace.rows.Finish());
  RETURN_IF_ERROR(trace.unbound_points.Finish());
  std::array<SuspectExtents, kSortPartitions> extents;
  const auto size = [&](uint32_t partition) {
    return trace.rows.Count(partition) + trace.unbound_points.Count(partition);
  };
  const auto write = [&](uint32_t partition, Diagnostics& diagnostics) -> absl::Status {
    ASSIGN_OR_RETURN(extents[partition],
                     PartitionWriter(trace, plan, roles, partition, writer, diagnostics).Write());
    return writer.status();
  };
  RETURN_IF_ERROR(ForEachPartition(size, write, trace.diagnostics));
  roles.Finish();
  SuspectExtents all;
  for (const SuspectExtents& part : extents) all.Include(part);
  return all.WithoutStrays();
}

}  // namespace tracectl
