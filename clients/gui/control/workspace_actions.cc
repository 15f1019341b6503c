#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "clients/gui/control/workspace.h"
#include "clients/gui/fetch/counters.h"
#include "clients/gui/state/ranges.h"
#include "present/display_text.h"

namespace tracectl::gui {
namespace {

constexpr double kFocusMargin = 0.1;
constexpr absl::Duration kNoticeTime = absl::Milliseconds(2500);

}  // namespace

void Workspace::Select(const EventSpot& spot) {
  selection_.SelectSpot(spot);
  view_.panel = kDetailsPanel;
  // The panel may open over it.
  if (const TrackNode* track = catalog_->tree->FindTrack(spot.track_key)) {
    scroll_target_ = {track, spot.lane};
  }
}

void Workspace::ShowEvent(const v1::Event& event) {
  selection_.SelectEvent(event);
  approach_ = Approach::kReveal;
}

void Workspace::ShowEventWithId(const std::string& id) {
  selection_.SelectId(id);
  approach_ = Approach::kReveal;
}

void Workspace::Revisit(int direction) {
  if (!selection_.CanRevisit(direction)) return;
  view_.camera.Show(selection_.Revisit(direction));
  approach_ = Approach::kScroll;
}

void Workspace::ShowSpot(const v1::Spot& spot, std::optional<int32_t> rank) {
  const TrackNode* node = catalog_->tree->FindTrack(spot.track_key());
  if (node != nullptr && spot.has_lane()) {
    selection_.SelectSpot(
        {spot.track_key(), spot.lane(), ClampTime(spot.start_ns()), spot.dur_ns()});
    approach_ = Approach::kScroll;
  }
  if (node == nullptr && rank) node = catalog_->tree->FindRank(*rank);
  if (node != nullptr) ShowNode(*node);
  const TimeSpan span =
      node != nullptr && node->track != nullptr
          ? SpanOnAxis(*node, spot.start_ns(), spot.dur_ns())
          : TimeSpan::Starting(OnAxis(spot.start_ns()), std::max<int64_t>(spot.dur_ns(), 0))
                .Shifted(view_.RankShift(rank));
  if (span.length_ns() > 0) {
    view_.camera.Show(span.Padded(0.5));
  } else {
    view_.camera.Reveal(span, 1);
  }
}

void Workspace::ShowNode(const TrackNode& node) {
  view_.tracks.Uncover(node);
  scroll_target_ = {&node, 0};
}

void Workspace::ShowDiagnosis(const v1::Diagnosis& diagnosis) {
  const v1::Spot& spot = diagnosis.spot();
  const TrackNode* rank =
      diagnosis.ranks().empty() ? nullptr : catalog_->tree->FindRank(diagnosis.ranks(0));
  const TrackNode* track = catalog_->tree->FindTrack(spot.track_key());
  // The spot may be that of a victim, or of a line that a launcher printed.
  const TrackNode* node = rank != nullptr ? rank : track;
  if (node != nullptr) ShowNode(*node);
  if (spot.start_ns() == 0 && !hang_) return;
  // A few steps on each side show what changed.
  constexpr int64_t kStepsAround = 4;
  const int64_t step_ns = verdict_.stall() != nullptr ? verdict_.stall()->step_ns() : 0;
  const int64_t around_ns =
      std::max({ScaleLength(step_ns, kStepsAround), ScaleLength(spot.dur_ns(), 2),
                view_.camera.whole().length_ns() / (step_ns > 0 ? 2000 : 10)});
  const int64_t at_ns = hang_ && diagnosis.failure() ? hang_->begin_ns : OnAxis(spot.start_ns());
  const TimeSpan whole = view_.camera.whole();
  const TimeSpan shown = TimeSpan::Between(AddTime(at_ns, -around_ns), AddTime(at_ns, around_ns));
  view_.camera.Show(
      {std::max(shown.begin_ns, std::min(whole.begin_ns, at_ns)),
       std::min(shown.end_ns, std::max(whole.end_ns, AddTime(at_ns, around_ns / 4)))});
}

void Workspace::ShowPeak(const TrackNode& counter) {
  peak_call_ = calls_.Start([this, track = *counter.track](CallScope& scope) {
    PostToUi(scope, [this, peak = FetchPeak(scope, track)] {
      if (!peak.ok()) return Notify(EscapeControls(peak.status().message()));
      ShowSpot(*peak);
      view_.panel = kDetailsPanel;
    });
  });
}

void Workspace::Focus() {
  const std::optional<TimeSpan> span = SelectedSpan();
  if (view_.measured && (!span || view_.panel == kRangePanel)) {
    view_.camera.Show(view_.measured->Padded(kFocusMargin));
  } else if (span) {
    // An instant has no length to fill the view with, so each call zooms in on it some more.
    const int64_t reach_ns = view_.camera.target().length_ns() / 20;
    view_.camera.Show(span->length_ns() > 0
                          ? span->Padded(kFocusMargin)
                          : TimeSpan::Starting(span->begin_ns - reach_ns, 2 * reach_ns));
  }
}

void Workspace::FollowFlow(int direction) {
  if (selection_.empty()) return Notify("Select an event to follow its arrows");
  if (selection_.details() == nullptr) return;
  const v1::GetEventResponse& event = selection_.details()->response;
  const auto& flows = direction > 0 ? event.outgoing() : event.incoming();
  if (flows.empty()) {
    return Notify(direction > 0 ? "No arrow starts at this event" : "No arrow ends at this event");
  }
  ShowEvent(direction > 0 ? flows[0].to() : flows[0].from());
}

void Workspace::ShowNextProfiledWindow() {
  const std::vector<TimeSpan> windows = ProfiledWindows();
  if (windows.empty()) return Notify("This run has no profiler traces");
  const TimeSpan& view = view_.camera.target();
  const auto next = std::ranges::find_if(windows, [&](const TimeSpan& window) {
    return window.begin_ns > view.begin_ns && window.Padded(kFocusMargin / 4) != view;
  });
  view_.camera.Show((next == windows.end() ? windows.front() : *next).Padded(kFocusMargin / 4));
}

void Workspace::Measure(const TimeSpan& span, std::set<std::string> tracks) {
  // One question has one range, so an area cannot span recordings that are only drawn together.
  if (aligned()) {
    const TrackTree& tree = *catalog_->tree;
    const auto first = std::ranges::find_if(tree.nodes(), [&](const TrackNode& node) {
      return tracks.empty() ? node.kind == TrackNode::Kind::kRecording : tracks.contains(node.path);
    });
    if (first != tree.nodes().end()) {
      tracks.insert(first->path);
      std::erase_if(tracks, [&](const std::string& path) {
        const TrackNode* node = tree.FindPath(path);
        return node == nullptr || node->alignment_ns != first->alignment_ns;
      });
    }
  }
  view_.measured = span;
  view_.measured_tracks = std::move(tracks);
  view_.panel = kRangePanel;
}

void Workspace::Dismiss() {
  selection_.Clear();
  view_.measured.reset();
  view_.measured_tracks.clear();
  if (view_.panel == kDetailsPanel || view_.panel == kRangePanel) view_.panel.clear();
}

void Workspace::Notify(std::string text) {
  notice_ = std::move(text);
  notice_ends_ = calls_.clock().now() + kNoticeTime;
  calls_.clock().RequestFrame();
}

ViewOptions Workspace::CurrentOptions() const {
  ViewOptions options{.files = options_.files,
                      .connection = options_.connection,
                      .filter = filter(),
                      .selected_id = selection_.id(),
                      .search = searcher_.text(),
                      .regex = searcher_.regex(),
                      .track_filter = view_.tracks.filter(),
                      .pinned = view_.tracks.pinned(),
                      .wall_time = view_.wall_time,
                      .all_flows = view_.all_flows};
  // The colleague's environment may name another daemon than ours does.
  ConnectionOptions& connection = options.connection;
  if (options.files.empty() && connection.hosts.empty() && connection.job.empty()) {
    (session_.is_private() ? connection.hosts : connection.server) = session_.address();
  }
  options.filter.set_device(view_.tracks.device());
  *options.filter.mutable_range() = AbsoluteRange(view_.camera.target());
  if (view_.measured) options.measured = AbsoluteRange(*view_.measured);
  options.measured_tracks = {view_.measured_tracks.begin(), view_.measured_tracks.end()};
  options.collapsed = view_.tracks.all_collapsed();
  for (const auto& [path, collapsed] : view_.tracks.collapsed()) {
    (collapsed ? options.folded : options.unfolded).push_back(path);
  }
  options.scroll_px = static_cast<int>(view_.scroll.target());
  options.panel = view_.panel;
  options.unaligned = catalog_->far_apart && !view_.align_recordings;
  return options;
}

}  // namespace tracectl::gui
