#include "daemon/ingest/trace/flows.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr size_t kFlowsPerTable = 64 << 10;

// Gathers the arrows of all partitions, because each table of them costs every lookup a search.
class FlowTables {
 public:
  explicit FlowTables(SegmentWriter& writer) : writer_(writer) {}

  // Empties `flows`.
  void Add(std::vector<Flow>& flows) {
    std::vector<Flow> full;
    {
      const absl::MutexLock lock(&mu_);
      pending_.insert(pending_.end(), flows.begin(), flows.end());
      if (pending_.size() >= kFlowsPerTable) full.swap(pending_);
    }
    flows.clear();
    writer_.AddFlows(std::move(full));
  }

  void Finish() {
    const absl::MutexLock lock(&mu_);
    writer_.AddFlows(std::move(pending_));
  }

 private:
  SegmentWriter& writer_;
  absl::Mutex mu_;
  std::vector<Flow> pending_ ABSL_GUARDED_BY(mu_);
};

class FlowLinker {
 public:
  FlowLinker(const TrackPlan& plan, int64_t base_ns, FlowTables& tables, Diagnostics& diagnostics)
      : plan_(plan), base_ns_(base_ns), tables_(tables), diagnostics_(diagnostics) {}

  void Link(FlowSorter::Reader& points) {
    while (points.Peek() != nullptr) LinkOneFlow(points);
    tables_.Add(arrows_);
  }

 private:
  void LinkOneFlow(FlowSorter::Reader& points) {
    std::optional<FlowPoint> latest;
    std::optional<FlowPoint> start;
    size_t starts = 0;
    bool under_way = false;
    early_.clear();
    const uint64_t key = points.Peek()->key;
    for (; points.Peek() != nullptr && points.Peek()->key == key; points.Pop()) {
      const FlowPoint& point = *points.Peek();
      if (point.part == FlowPart::kStart || (point.part == FlowPart::kLink && !under_way)) {
        start = point;
        ++starts;
      } else if (latest) {
        Draw(latest, point);
      } else if (early_.size() < kMaxOpenSlices) {
        early_.push_back(point);
      } else {
        Draw(std::nullopt, point);
      }
      under_way = point.part != FlowPart::kEnd;
      if (under_way) latest = point;
    }
    // A GPU's clock can put a kernel before its launch.
    if (starts != 1) start.reset();
    for (const FlowPoint& point : early_) Draw(start, point);
  }

  void Draw(const std::optional<FlowPoint>& from, const FlowPoint& to) {
    if (!from) return diagnostics_.Add(trace_diagnostics::kFlowWithoutStart, {to.offset});
    const std::optional<EventKey> from_slice = SliceOf(*from);
    const std::optional<EventKey> to_slice = SliceOf(to);
    if (!from_slice || !to_slice) {
      return diagnostics_.Add(trace_diagnostics::kFlowWithoutSlice,
                              {from_slice ? to.offset : from->offset});
    }
    arrows_.push_back({*from_slice, *to_slice, from->label});
    if (arrows_.size() == kFlowsPerTable / 8) tables_.Add(arrows_);
  }

  std::optional<EventKey> SliceOf(const FlowPoint& point) const {
    EventKey slice = {.track = plan_.stored_index[point.track], .ordinal = point.slice_ordinal};
    if (point.binding != FlowPoint::kBound ||
        __builtin_add_overflow(point.slice_start_ns, base_ns_, &slice.start_ns)) {
      return std::nullopt;
    }
    return slice;
  }

  const TrackPlan& plan_;
  const int64_t base_ns_;
  FlowTables& tables_;
  Diagnostics& diagnostics_;
  std::vector<FlowPoint> early_;  // Steps and ends that nothing of their flow precedes.
  std::vector<Flow> arrows_;
};

}  // namespace

void FlowBinder::BindUpTo(const TrackRow& slice) {
  // A point that wants its enclosing slice must first see all that start at its time.
  const FlowPoint limit = {
      .time_ns = slice.start_ns, .track = slice.track, .binding = FlowPoint::kEnclosingSlice};
  while (points_.Peek() != nullptr && PointsByTrack::Before(*points_.Peek(), limit)) {
    BindNextPoint(&slice);
  }

  const int64_t end_ns = slice.payload == kOpenDuration ? kMaxTime : slice.start_ns + slice.payload;
  while (!enclosing_.empty() &&
         (enclosing_.back().slice.track != slice.track || enclosing_.back().end_ns <= end_ns)) {
    enclosing_.pop_back();
  }
  if (enclosing_.size() == kMaxOpenSlices) enclosing_.pop_front();
  enclosing_.push_back({slice, end_ns});
}

void FlowBinder::BindNextPoint(const TrackRow* next_slice) {
  FlowPoint point = *points_.Peek();
  points_.Pop();
  const TrackRow* slice = next_slice;
  if (point.binding == FlowPoint::kEnclosingSlice) {
    while (!enclosing_.empty() && enclosing_.back().end_ns < point.time_ns) enclosing_.pop_back();
    slice = enclosing_.empty() ? nullptr : &enclosing_.back().slice;
  }
  if (slice != nullptr && slice->track == point.track) point.Bind(slice->start_ns, slice->ordinal);
  bound_.Add(point);
}

absl::Status FlowBinder::Finish() {
  while (points_.Peek() != nullptr) BindNextPoint(nullptr);
  return points_.status();
}

absl::Status WriteFlows(CollectedTrace& trace, const TrackPlan& plan, SegmentWriter& writer) {
  RETURN_IF_ERROR(trace.flow_points.Finish());
  FlowTables tables(writer);
  const auto link = [&](uint32_t partition, Diagnostics& diagnostics) {
    FlowSorter::Reader points(trace.flow_points, partition);
    FlowLinker(plan, trace.facts.base_ns, tables, diagnostics).Link(points);
    return points.status();
  };
  RETURN_IF_ERROR(
      ForEachPartition([&](uint32_t partition) { return trace.flow_points.Count(partition); }, link,
                       trace.diagnostics));
  tables.Finish();
  return absl::OkStatus();
}

}  // namespace tracectl
