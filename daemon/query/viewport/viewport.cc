#include "daemon/query/viewport/viewport.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/index/zoom_summary.h"
#include "daemon/query/events/scan.h"
#include "daemon/query/keys.h"
#include "daemon/query/viewport/lane_summarizer.h"
#include "tracectl/v1/events.pb.h"
#include "util/compact_integers.h"
#include "util/parallel.h"
#include "util/status_macros.h"
#include "util/system/priority.h"

namespace tracectl {
namespace {

// Writes the items of a viewport's lanes as columns. Not thread-safe.
class LaneColumnWriter {
 public:
  // `begin_ns` is the viewport's, and `compact` its request's.
  LaneColumnWriter(int64_t begin_ns, bool compact) : begin_ns_(begin_ns), compact_(compact) {}

  void Write(EventKind kind, std::span<const Bucket> items, v1::ViewportLane* lane) {
    for (auto* column : {&start_deltas_ns_, &counts_, &label_indexes_, &durs_ns_}) {
      column->resize(items.size());
    }
    uint64_t previous_ns = begin_ns_;
    for (size_t i = 0; i < items.size(); ++i) {
      start_deltas_ns_[i] = items[i].start_ns - std::exchange(previous_ns, items[i].start_ns);
      counts_[i] = items[i].count;
      label_indexes_[i] = items[i].label;
      durs_ns_[i] = items[i].payload;
    }
    if (kind != EventKind::kSlice) durs_ns_.clear();

    if (compact_) {
      v1::CompactColumns& columns = *lane->mutable_compact();
      columns.set_items(items.size());
      EncodeCompactIntegers(start_deltas_ns_, columns.mutable_start_deltas_ns());
      EncodeCompactIntegers(counts_, columns.mutable_counts());
      EncodeCompactIntegers(label_indexes_, columns.mutable_label_indexes());
      EncodeCompactIntegers(durs_ns_, columns.mutable_durs_ns());
    } else {
      lane->mutable_start_deltas_ns()->Add(start_deltas_ns_.begin(), start_deltas_ns_.end());
      lane->mutable_counts()->Add(counts_.begin(), counts_.end());
      lane->mutable_label_indexes()->Add(label_indexes_.begin(), label_indexes_.end());
      lane->mutable_durs_ns()->Add(durs_ns_.begin(), durs_ns_.end());
    }
    if (kind != EventKind::kCounter) return;
    for (const Bucket& item : items) {
      lane->add_values(std::bit_cast<double>(item.payload));
      lane->add_minimums(item.minimum);
      lane->add_maximums(item.maximum);
    }
  }

 private:
  const int64_t begin_ns_;
  const bool compact_;
  std::vector<int64_t> start_deltas_ns_, counts_, label_indexes_, durs_ns_;
};

constexpr uint32_t kMaxWidthPx = 32768;
constexpr uint64_t kMaxLanePixels = 16'000'000;

// The strips of the lanes that a request asks for, with each lane's together.
std::vector<SelectedStrip> WantedStrips(const Selection& selection,
                                        const v1::ViewportRequest& request,
                                        const BucketGrid& grid) {
  std::vector<SelectedStrip> wanted;
  const auto add = [&](const Source& source, uint32_t track, uint32_t first, uint32_t count) {
    if (!selection.Selects(source, track)) return;
    const bool is_counter = source.layout->tracks[track].kind == EventKind::kCounter;
    for (const SelectedStrip& strip :
         selection.Strips(source, track, is_counter ? TimeRange{} : grid.covered)) {
      if (strip.entry->lane >= first && strip.entry->lane - first < count) wanted.push_back(strip);
    }
  };
  for (const v1::ViewportRequest::Lanes& lanes : request.lanes()) {
    const std::optional<TrackRef> track = ParseTrackKey(lanes.track_key());
    const Source* source = track ? selection.FindSource(track->source) : nullptr;
    if (source != nullptr) add(*source, track->track, lanes.first(), lanes.count());
  }
  if (!request.lanes().empty()) return wanted;
  for (const Source* source : selection.sources()) {
    for (uint32_t track = 0; track < source->layout->tracks.size(); ++track) {
      add(*source, track, 0, kMaxLanes);
    }
  }
  return wanted;
}

std::vector<std::span<const SelectedStrip>> SplitByLane(std::span<const SelectedStrip> strips) {
  std::vector<std::span<const SelectedStrip>> lanes;
  for (std::span<const SelectedStrip> track : SplitByTrack(strips)) {
    while (!track.empty()) {
      const auto end = std::ranges::find_if(
          track, [&](const SelectedStrip& s) { return s.entry->lane != track[0].entry->lane; });
      lanes.emplace_back(track.begin(), end);
      track = {end, track.end()};
    }
  }
  return lanes;
}

// Resolves `range`, and ends it at the extent where it has no limit.
TimeRange ViewportRange(const TimelineExtent& extent, const v1::Range& range) {
  const Extent whole = extent.extent().empty() ? Extent{0, 0} : extent.extent();
  TimeRange resolved = extent.Resolve(range);
  if (resolved.begin_ns == kMinTime) resolved.begin_ns = std::min(whole.first_ns, resolved.end_ns);
  if (resolved.end_ns == kMaxTime) {
    resolved.end_ns = std::max(SaturatingAdd(whole.last_ns, 1), resolved.begin_ns);
  }
  return resolved;
}

}  // namespace

absl::StatusOr<v1::ViewportResponse> EmptyViewport(const TimelineExtent& extent,
                                                   const v1::ViewportRequest& request) {
  if (request.width_px() < 1 || request.width_px() > kMaxWidthPx) {
    return absl::InvalidArgumentError(
        absl::StrCat("the width must be from 1 to ", kMaxWidthPx, " pixels"));
  }
  const TimeRange range = ViewportRange(extent, request.filter().range());
  v1::ViewportResponse response;
  response.set_begin_ns(range.begin_ns);
  response.set_end_ns(range.end_ns);
  response.set_bucket_ns(int64_t{1} << BucketGrid::For(range, request.width_px()).shift);
  return response;
}

void MergeViewport(v1::ViewportResponse& part, v1::ViewportResponse* merged) {
  const uint32_t first_label = merged->labels_size();
  for (v1::Label& label : *part.mutable_labels()) *merged->add_labels() = std::move(label);
  for (v1::ViewportLane& lane : *part.mutable_lanes()) {
    for (uint32_t& index : *lane.mutable_label_indexes()) index += first_label;
    if (lane.has_compact()) {
      lane.mutable_compact()->set_first_label(lane.compact().first_label() + first_label);
    }
    *merged->add_lanes() = std::move(lane);
  }
  merged->mutable_gaps()->MergeFrom(part.gaps());
}

absl::StatusOr<v1::ViewportResponse> GetViewport(std::shared_ptr<const Snapshot> snapshot,
                                                 const v1::ViewportRequest& request,
                                                 const Cancellation& cancellation) {
  const UrgentWork urgent;
  ASSIGN_OR_RETURN(const auto selection, Selection::Make(std::move(snapshot), request.filter()));
  ASSIGN_OR_RETURN(v1::ViewportResponse response, EmptyViewport(selection->extent(), request));
  const TimeRange range{response.begin_ns(), response.end_ns()};
  const BucketGrid grid = BucketGrid::For(range, request.width_px());
  const std::vector<SelectedStrip> strips = WantedStrips(*selection, request, grid);
  const auto lanes = SplitByLane(strips);
  if (lanes.size() * request.width_px() > kMaxLanePixels) {
    return absl::ResourceExhaustedError(absl::StrCat(
        lanes.size(), " lanes of ", request.width_px(), " pixels are over the limit of ",
        kMaxLanePixels, " in all; select fewer tracks or pixels"));
  }

  // Several shares for each core, so that one which starts late holds up little.
  constexpr size_t kLanesPerShare = 8;
  constexpr size_t kMaxShares = 8;
  std::vector<v1::ViewportResponse> shares(
      std::clamp<size_t>(lanes.size() / kLanesPerShare, 1, kMaxShares));
  ParallelFor(shares.size(), [&](size_t share, int /*worker*/) {
    ReplyLabels labels(&shares[share]);
    LaneSummarizer summarizer(*selection, grid, labels, cancellation);
    LaneColumnWriter columns(range.begin_ns, request.compact());
    const size_t end = lanes.size() * (share + 1) / shares.size();
    for (size_t i = lanes.size() * share / shares.size(); i < end && !cancellation.requested();
         ++i) {
      const std::span<const Bucket> items = summarizer.Summarize(lanes[i]);
      if (items.empty()) continue;
      const SelectedStrip& strip = lanes[i].front();
      v1::ViewportLane& lane = *shares[share].add_lanes();
      lane.set_track_key(TrackKey(strip.source->info.id, strip.entry->track));
      lane.set_lane(strip.entry->lane);
      columns.Write(strip.entry->kind, items, &lane);
    }
  });
  RETURN_IF_ERROR(cancellation.Check());
  for (v1::ViewportResponse& share : shares) MergeViewport(share, &response);
  selection->ReportGaps(response.mutable_gaps());
  return response;
}

}  // namespace tracectl
