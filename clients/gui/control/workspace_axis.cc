// Where a Workspace draws times: ranks may be shifted, recordings aligned, and undated events put
// before the dated ones.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "clients/gui/control/workspace.h"
#include "clients/gui/state/ranges.h"
#include "util/system/local_zone.h"

namespace tracectl::gui {

std::vector<int64_t> Workspace::Alignments() const {
  if (catalog_->undated) return {0, catalog_->undated->begin_ns};
  if (!aligned()) return {0};
  std::vector<int64_t> alignments_ns;
  alignments_ns.reserve(catalog_->recordings.size());
  for (const Recording& one : catalog_->recordings) alignments_ns.push_back(one.alignment_ns);
  return alignments_ns;
}

int64_t Workspace::OnAxis(int64_t time_ns) const {
  if (catalog_->undated && time_ns < kEarliestDateNs) {
    return AddTime(time_ns, catalog_->undated->begin_ns);
  }
  if (!aligned()) return ClampTime(time_ns);
  const auto distance_ns = [&](const Recording& one) {
    return std::abs(one.span.middle_ns() - ClampTime(time_ns));
  };
  return AddTime(time_ns,
                 std::ranges::min_element(catalog_->recordings, {}, distance_ns)->alignment_ns);
}

v1::Range Workspace::MeasuredRange() const {
  TimeSpan span = *view_.measured;
  const auto& nodes = catalog_->tree->nodes();
  if (aligned()) {
    const auto first =
        std::ranges::find_if(nodes, [&](const TrackNode& node) { return view_.Measures(node); });
    if (first != nodes.end()) span = span.Shifted(-first->alignment_ns);
  }
  const auto measures_undated = [&](const TrackNode& node) {
    return node.undated_shift_ns != 0 && view_.Measures(node);
  };
  if (catalog_->undated && std::ranges::any_of(nodes, measures_undated)) {
    for (int64_t* end_ns : {&span.begin_ns, &span.end_ns}) {
      if (*end_ns < catalog_->undated->end_ns) *end_ns -= catalog_->undated->begin_ns;
    }
  }
  return AbsoluteRange(span);
}

std::vector<TimeSpan> Workspace::ProfiledWindows() const {
  if (aligned()) return {view_.camera.whole()};
  std::vector<TimeSpan> windows;
  windows.reserve(catalog_->recordings.size());
  for (const Recording& recording : catalog_->recordings) windows.push_back(recording.span);
  return windows;
}

int64_t Workspace::OpenEndNs(const TrackNode& track) const {
  const int64_t end_ns = view_.OnAxis(
      track, track.track->live() ? session_.NowNs() : ClampTime(track.track->source_end_ns()));
  // The files of earlier attempts ended long before.
  const bool hangs =
      hang_ && track.track->kind() == v1::EVENT_KIND_SLICE && end_ns >= hang_->At(-1);
  return hangs ? std::max(end_ns, hang_->end_ns) : end_ns;
}

LaneContent Workspace::ContentOf(const TrackNode& track, uint32_t lane) {
  LaneContent content{.node = &track,
                      .shift_ns = view_.ShiftOf(track),
                      .undated_shift_ns = track.undated_shift_ns,
                      .end_ns = OpenEndNs(track)};
  const TimeSpan span = view_.camera.view().Shifted(-content.shift_ns);
  content.parts = cache_.Parts({track.track_id, lane}, span, level_);
  if (track.undated_shift_ns == 0) return content;
  const std::vector<StripPart> undated =
      cache_.Parts({track.track_id, lane}, span.Shifted(-track.undated_shift_ns), level_);
  content.parts.insert(content.parts.begin(), undated.begin(), undated.end());
  return content;
}

TimeSpan Workspace::SpanOnAxis(const TrackNode& track, int64_t start_ns, int64_t dur_ns) const {
  const int64_t begin_ns = view_.OnAxis(track, start_ns);
  const int64_t end_ns =
      dur_ns == kStillOpen ? OpenEndNs(track) : view_.OnAxis(track, AddTime(start_ns, dur_ns));
  return {begin_ns, std::max(begin_ns, end_ns)};
}

std::optional<TimeSpan> Workspace::SelectedSpan() const {
  const std::optional<EventSpot>& spot = selection_.spot();
  const TrackNode* track = spot ? catalog_->tree->FindTrack(spot->track_key) : nullptr;
  if (track == nullptr) return std::nullopt;
  return SpanOnAxis(*track, spot->start_ns, spot->dur_ns);
}

TimeStyle Workspace::time_style() const {
  TimeStyle style{.origin_ns = catalog_->extent.value_or(TimeSpan()).begin_ns};
  if (catalog_->undated) style.undated_shift_ns = catalog_->undated->begin_ns;
  if (view_.wall_time && !catalog_->relative_clock) style.zone = LocalZone();
  return style;
}

}  // namespace tracectl::gui
