#include "daemon/query/events/flows.h"

#include <algorithm>
#include <limits>

#include "absl/container/flat_hash_map.h"
#include "daemon/query/describe.h"
#include "daemon/query/keys.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr int kFlowsPerBatch = 1024;

class FlowLister {
 public:
  FlowLister(const Selection& selection, const v1::ListFlowsRequest& request,
             const Cancellation& cancellation, ReplyStream<v1::FlowBatch> reply)
      : selection_(selection),
        ids_only_(request.ids_only()),
        left_(request.has_limit() ? request.limit() : std::numeric_limits<uint64_t>::max()),
        cancellation_(cancellation),
        reply_(reply) {}

  absl::Status List() {
    std::vector<const Source*> sources;
    for (const SelectedStrip& strip : selection_.Strips()) {
      if (strip.segment->flows() == 0) continue;
      strips_.emplace(strip.entry, strip);
      if (sources.empty() || sources.back() != strip.source) sources.push_back(strip.source);
    }
    for (const Source* source : sources) {
      for (const auto& segment : source->segments) ListOf(*source, *segment);
    }
    RETURN_IF_ERROR(status_);
    selection_.ReportGaps(batch_.mutable_gaps());
    return batch_.flows().empty() && batch_.gaps().empty() ? absl::OkStatus() : reply_(batch_);
  }

 private:
  // Flows are sorted by the starts of their slices, and a selected slice may start before the
  // range.
  std::vector<TimeRange> StartsToVisit(const Segment& segment) const {
    const TimeRange range = selection_.range();
    std::vector<int64_t> early;
    for (const StripEntry& entry : segment.strips()) {
      if (entry.first_start_ns >= range.begin_ns || !strips_.contains(&entry)) continue;
      StripCursor cursor(segment.strip(entry), {range.begin_ns, range.begin_ns});
      for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
        for (const Row& row : rows) early.push_back(row.start_ns);
      }
    }
    std::ranges::sort(early);
    std::vector<TimeRange> starts;
    for (const int64_t start : early) {
      if (starts.empty() || starts.back().begin_ns != start) starts.push_back({start, start + 1});
    }
    starts.push_back(range);
    return starts;
  }

  void ListOf(const Source& source, const Segment& segment) {
    for (const TimeRange starts : StartsToVisit(segment)) {
      // A flow with two selected ends is listed from its first.
      segment.ForEachFlow(FlowEnd::kFrom, starts, [&](const Flow& flow) {
        return Continues() &&
               (!IsSelected(source, segment, flow.from) || Add(source, segment, flow));
      });
      segment.ForEachFlow(FlowEnd::kTo, starts, [&](const Flow& flow) {
        return Continues() &&
               (!IsSelected(source, segment, flow.to) || IsSelected(source, segment, flow.from) ||
                Add(source, segment, flow));
      });
    }
  }

  bool IsSelected(const Source& source, const Segment& segment, const EventKey& key) const {
    if (!selection_.FiltersEvents() && selection_.range().Contains(key.start_ns)) {
      return selection_.Selects(source, key.track);
    }
    const std::optional<Segment::Found> found = segment.Find(key);
    const auto strip = found ? strips_.find(found->entry) : strips_.end();
    return strip != strips_.end() && selection_.Matches(strip->second, found->row);
  }

  bool Continues() {
    if (status_.ok() && ++visited_ % kFlowsPerBatch == 0) status_ = cancellation_.Check();
    return left_ > 0 && status_.ok();
  }

  bool Add(const Source& source, const Segment& segment, const Flow& flow) {
    v1::Flow& out = *batch_.add_flows();
    if (ids_only_) {
      const SourceInfo& info = source.info;
      DescribeLabel(segment.label(flow.label), out.mutable_label());
      FormatEventId({info.id, info.generation, flow.from}, out.mutable_from()->mutable_id());
      FormatEventId({info.id, info.generation, flow.to}, out.mutable_to()->mutable_id());
    } else if (!DescribeFlow(source, segment, flow, &out)) {
      batch_.mutable_flows()->RemoveLast();
      return true;
    }
    --left_;
    if (batch_.flows_size() == kFlowsPerBatch) {
      status_ = reply_(batch_);
      batch_.Clear();
    }
    return status_.ok();
  }

  const Selection& selection_;
  const bool ids_only_;
  uint64_t left_;
  const Cancellation& cancellation_;
  const ReplyStream<v1::FlowBatch> reply_;
  absl::flat_hash_map<const StripEntry*, SelectedStrip> strips_;
  v1::FlowBatch batch_;
  uint64_t visited_ = 0;
  absl::Status status_;
};

}  // namespace

bool LeavesCpuFor(Device device, const Source& source, const Flow& flow) {
  const std::vector<Track>& tracks = source.layout->tracks;
  return flow.from.track < tracks.size() && flow.to.track < tracks.size() &&
         tracks[flow.from.track].device == Device::kCpu && tracks[flow.to.track].device == device;
}

std::optional<EventKey> LaunchOf(const FoundEvent& work) {
  const EventKey key{work.strip.entry->track, work.row.start_ns, work.row.ordinal};
  std::optional<EventKey> launch;
  work.strip.segment->ForEachFlow(
      FlowEnd::kTo, {key.start_ns, SaturatingAdd(key.start_ns, 1)}, [&](const Flow& flow) {
        if (flow.to == key && LeavesCpuFor(Device::kGpu, *work.strip.source, flow)) {
          launch = flow.from;
        }
        return !launch;
      });
  return launch;
}

bool DescribeFlow(const Source& source, const Segment& segment, const Flow& flow, v1::Flow* out) {
  const std::optional<FoundEvent> from = FindEvent(source, flow.from);
  const std::optional<FoundEvent> to = FindEvent(source, flow.to);
  if (!from || !to) return false;
  DescribeLabel(segment.label(flow.label), out->mutable_label());
  DescribeEventBriefly(from->strip, from->row, out->mutable_from());
  DescribeEventBriefly(to->strip, to->row, out->mutable_to());
  return true;
}

absl::Status ListFlows(const Selection& selection, const v1::ListFlowsRequest& request,
                       const Cancellation& cancellation, ReplyStream<v1::FlowBatch> reply) {
  return FlowLister(selection, request, cancellation, reply).List();
}

}  // namespace tracectl
