#include "daemon/query/viewport.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "daemon/query/describe.h"
#include "daemon/query/keys.h"
#include "daemon/query/lane_summarizer.h"
#include "daemon/query/scan.h"
#include "util/parallel.h"
#include "util/status_macros.h"
#include "util/utf8.h"

namespace tracectl {
namespace {

constexpr uint32_t kMaxWidthPx = 32768;
constexpr uint64_t kMaxLanePixels = 16'000'000;
constexpr size_t kMaxNameBytes = 512;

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

// Numbers the labels of one reply.
class ReplyLabels {
 public:
  explicit ReplyLabels(v1::ViewportResponse* response) : response_(response) {}

  uint32_t IndexOf(const Segment* segment, uint32_t label) {
    if (segment != segment_) {
      segment_ = segment;
      indexes_ = &by_segment_[segment];
      indexes_->resize(segment->label_count() + 1, kUnseen);
    }
    uint32_t& index = (*indexes_)[std::min<size_t>(label, indexes_->size() - 1)];
    if (index == kUnseen) index = Add(segment->label(label));
    return index;
  }

 private:
  static constexpr uint32_t kUnseen = ~0U;

  uint32_t Add(Label label) {
    label.name = Utf8Prefix(label.name, kMaxNameBytes);
    const auto [known, is_new] = by_text_.try_emplace(label, by_text_.size());
    if (is_new) DescribeLabel(label, response_->add_labels());
    return known->second;
  }

  v1::ViewportResponse* const response_;
  absl::flat_hash_map<Label, uint32_t> by_text_;
  absl::flat_hash_map<const Segment*, std::vector<uint32_t>> by_segment_;
  const Segment* segment_ = nullptr;
  std::vector<uint32_t>* indexes_ = nullptr;
};

template <typename T, typename ValueOf>
void FillColumn(std::span<const LaneItem> items, google::protobuf::RepeatedField<T>* column,
                const ValueOf& value_of) {
  column->Reserve(items.size());
  std::ranges::transform(items, column->AddNAlreadyReserved(items.size()), value_of);
}

void DescribeLane(const SelectedStrip& strip, std::span<const LaneItem> items, int64_t begin_ns,
                  ReplyLabels* labels, v1::ViewportLane* out) {
  out->set_track_key(TrackKey(strip.source->info.id, strip.entry->track));
  out->set_lane(strip.entry->lane);
  uint64_t previous_ns = begin_ns;
  FillColumn(items, out->mutable_start_deltas_ns(), [&](const LaneItem& item) {
    return static_cast<int64_t>(item.start_ns - std::exchange(previous_ns, item.start_ns));
  });
  FillColumn(items, out->mutable_counts(), [](const LaneItem& item) { return item.count; });
  FillColumn(items, out->mutable_label_indexes(),
             [&](const LaneItem& item) { return labels->IndexOf(item.segment, item.label); });
  if (strip.entry->kind == EventKind::kSlice) {
    FillColumn(items, out->mutable_durs_ns(), [](const LaneItem& item) { return item.payload; });
  } else if (strip.entry->kind == EventKind::kCounter) {
    FillColumn(items, out->mutable_values(),
               [](const LaneItem& item) { return std::bit_cast<double>(item.payload); });
    FillColumn(items, out->mutable_minimums(), [](const LaneItem& item) { return item.minimum; });
    FillColumn(items, out->mutable_maximums(), [](const LaneItem& item) { return item.maximum; });
  }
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
    *merged->add_lanes() = std::move(lane);
  }
  merged->mutable_gaps()->MergeFrom(part.gaps());
}

absl::StatusOr<v1::ViewportResponse> GetViewport(std::shared_ptr<const Snapshot> snapshot,
                                                 const v1::ViewportRequest& request,
                                                 const Cancellation& cancellation) {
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

  // A share is worth a thread only if it takes much longer than starting one.
  constexpr size_t kMinLanesPerShare = 8;
  constexpr size_t kMaxShares = 4;
  std::vector<v1::ViewportResponse> shares(
      std::clamp<size_t>(lanes.size() / kMinLanesPerShare, 1, kMaxShares));
  ParallelFor(shares.size(), [&](size_t share, int /*worker*/) {
    ReplyLabels labels(&shares[share]);
    LaneSummarizer summarizer(*selection, grid, cancellation);
    const size_t end = lanes.size() * (share + 1) / shares.size();
    for (size_t i = lanes.size() * share / shares.size(); i < end && !cancellation.requested();
         ++i) {
      const std::span<const LaneItem> items = summarizer.Summarize(lanes[i]);
      if (items.empty()) continue;
      DescribeLane(lanes[i][0], items, range.begin_ns, &labels, shares[share].add_lanes());
    }
  });
  RETURN_IF_ERROR(cancellation.Check());
  for (v1::ViewportResponse& share : shares) MergeViewport(share, &response);
  selection->ReportDamage(response.mutable_gaps());
  return response;
}

}  // namespace tracectl
