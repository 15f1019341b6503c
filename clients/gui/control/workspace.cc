// What a Workspace does each frame. What the user does to it is in workspace_actions.cc, and where
// times are drawn in workspace_axis.cc.
#include "clients/gui/control/workspace.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "clients/gui/state/ranges.h"
#include "present/display_text.h"

namespace tracectl::gui {
namespace {

constexpr size_t kTileCacheBytes = size_t{32} << 20;
// The rest of the height stays for the tracks that are not pinned.
constexpr float kMaxPinnedShare = 0.5F;
constexpr float kScrollAheadPx = 80;
constexpr double kHangShare = 0.22;

void AppendLanesNear(const RowList& rows, const Scroller& scroll, std::vector<TrackLane>* lanes) {
  // What a long jump passes on its way is gone before a reply could come.
  const float passing = std::clamp(scroll.position(), scroll.target() - scroll.pane(),
                                   scroll.target() + scroll.pane());
  AppendLanes(rows, std::min(passing, scroll.target()) - kScrollAheadPx,
              std::max(passing, scroll.target()) + scroll.pane() + kScrollAheadPx, lanes);
}

v1::Filter OnTracks(v1::Filter filter, const TrackTree& tree,
                    absl::FunctionRef<bool(const TrackNode&)> wanted) {
  filter.clear_tracks();
  // This matches no track, whereas an empty list would match all.
  filter.add_tracks("");
  for (const TrackNode& node : tree.nodes()) {
    if (node.track != nullptr && wanted(node)) filter.add_tracks(node.track->key());
  }
  return filter;
}

v1::Filter NarrowedFilter(v1::Filter filter, const TrackTree& tree, const TrackChoices& choices) {
  filter.set_device(choices.device());
  if (choices.filter().empty()) return filter;
  return OnTracks(filter, tree, [&](const TrackNode& node) { return choices.Shows(node); });
}

}  // namespace

Workspace::Workspace(ViewOptions options, Session::Updates updates, FrameClock* clock,
                     std::function<void()> wake)
    : options_(std::move(options)),
      updates_(updates),
      calls_(clock, std::move(wake)),
      session_(&calls_, options_, updates),
      catalog_(session_.catalog()),
      cache_(kTileCacheBytes),
      fetcher_(&calls_, &cache_) {
  view_.wall_time = options_.wall_time;
  view_.all_flows = options_.all_flows;
  view_.align_recordings = !options_.unaligned;
  if (options_.collapsed) view_.tracks.SetAllCollapsed(*options_.collapsed);
  for (const std::string& path : options_.folded) view_.tracks.SetCollapsed(path, true);
  for (const std::string& path : options_.unfolded) view_.tracks.SetCollapsed(path, false);
  view_.tracks.SetDevice(options_.filter.device());
  view_.tracks.SetFilter(options_.track_filter);
  for (const std::string& path : options_.pinned) view_.tracks.TogglePin(path);
  searcher_.SetRegex(options_.regex);
  searcher_.SetText(options_.search);
}

void Workspace::Update() {
  cache_.EndFrame();
  calls_.Deliver();
  session_.Update(/*take_new_run=*/view_.camera.mode() != Camera::Mode::kFree);
  NoticeRuns();
  UpdateRows();
  if (calls_.clock().Reached(notice_ends_)) notice_.clear();
  const std::optional<TimeSpan> extent = session_.extent();
  if (!extent) return;
  if (session_.loaded() && session_.status().ok()) {
    verdict_.Update(calls_, filter(), version(), catalog_->live);
  }
  UpdateCamera(*extent);
  if (!restored_ && session_.loaded()) RestoreView();
}

void Workspace::UpdateCamera(const TimeSpan& extent) {
  TimeSpan events = extent;
  if (!catalog_->live) events.end_ns = catalog_->work_end_ns;
  if (catalog_->undated) events.begin_ns = std::min(events.begin_ns, catalog_->undated->begin_ns);
  if (aligned()) {
    events.end_ns = events.begin_ns;
    for (const Recording& recording : catalog_->recordings) {
      events.end_ns = std::max(events.end_ns, recording.span.end_ns + recording.alignment_ns);
    }
  }
  const int64_t now_ns = catalog_->live ? session_.NowNs() : events.end_ns;
  hang_.reset();
  if (const std::optional<int64_t> stuck_ns = verdict_.StuckSinceNs()) {
    // Logs that just stop do not say how long the hang lasted, so it gets room enough to be seen.
    const TimeSpan before{events.begin_ns, OnAxis(*stuck_ns)};
    hang_ = {before.end_ns, std::max(now_ns, before.At(1 + kHangShare))};
  }
  view_.camera.SetContent(events, hang_ ? hang_->end_ns : now_ns);
}

void Workspace::ScrollToCulprit() {
  awaits_culprit_ &= view_.scroll.target() == 0 && selection_.empty() && !view_.measured &&
                     view_.camera.mode() != Camera::Mode::kFree;
  if (!awaits_culprit_ || verdict_.diagnoses().empty()) return;
  awaits_culprit_ = false;
  const auto& rows = rows_.scrolling.rows;
  const auto culprit = std::ranges::find_if(rows, [&](const Row& row) {
    return verdict_.Blaming(*row.node) == verdict_.diagnoses().front();
  });
  if (culprit == rows.end()) return;
  const auto next = std::find_if(culprit + 1, rows.end(),
                                 [&](const Row& row) { return row.indent <= culprit->indent; });
  // With a neighbour above it, to compare it with.
  const float pane = view_.scroll.pane();
  if (next[-1].bottom() > pane) {
    view_.scroll.ScrollTo(std::min(culprit->y, next[-1].bottom() - pane * 0.9F));
  }
}

void Workspace::NoticeRuns() {
  const std::string run = filter().runs().empty() ? "" : filter().runs(0);
  const auto& runs = session_.runs().runs();
  const bool added = std::exchange(run_count_, runs.size()) < runs.size();
  const bool switched = std::exchange(shown_run_, run) != run;
  if (!restored_) return;
  if (added) Notify("New run: " + EscapeControls(runs[runs.size() - 1].name()));
  if (!switched) return;
  Dismiss();
  view_.rank_shifts.clear();
  view_.camera.ShowWhole();
  const auto shown = std::ranges::find(runs, run, &v1::Run::name);
  if (shown != runs.end() && shown->live()) view_.camera.Follow();
  view_.scroll.JumpTo(0);
  awaits_culprit_ = true;
}

void Workspace::RestoreView() {
  restored_ = true;
  const TimeSpan extent = *session_.extent();
  const bool follows = updates_ == Session::Updates::kFollow && options_.files.empty();
  if (options_.filter.has_range()) {
    const TimeSpan range = ResolveRange(options_.filter.range(), extent);
    view_.camera.Show(range.Shifted(OnAxis(range.begin_ns) - range.begin_ns));
  } else if (follows && catalog_->live && view_.camera.mode() == Camera::Mode::kWhole) {
    view_.camera.Follow();
  }
  view_.camera.SkipAnimation();
  awaits_culprit_ = options_.scroll_px == 0;
  if (options_.scroll_px > 0) scroll_to_restore_ = options_.scroll_px;
  if (options_.measured) {
    Measure(ResolveRange(*options_.measured, extent),
            {options_.measured_tracks.begin(), options_.measured_tracks.end()});
  }
  if (!options_.selected_id.empty()) {
    selection_.SelectId(options_.selected_id);
    approach_ = options_.filter.has_range() ? Approach::kScroll : Approach::kReveal;
    if (options_.scroll_px > 0) approach_ = Approach::kNone;
    view_.panel = kDetailsPanel;
  }
  if (!options_.panel.empty()) view_.panel = options_.panel;
}

void Workspace::UpdateRows() {
  const bool new_catalog = catalog_ != session_.catalog();
  if (!new_catalog && rows_version_ == view_.tracks.version()) return;
  // Tracks that appear above must not push the view down.
  const auto top = rows_.scrolling.Between(view_.scroll.target(), view_.scroll.target() + 1);
  const bool anchored = new_catalog && view_.scroll.target() > 0 && !top.empty();
  const std::string top_path = anchored ? top.front().node->path : "";
  const float top_y = anchored ? top.front().y : 0;
  if (new_catalog) scroll_target_.reset();

  catalog_ = session_.catalog();
  rows_version_ = view_.tracks.version();
  rows_ = LayOutRows(*catalog_->tree, view_.tracks);
  shown_filter_ = NarrowedFilter(filter(), *catalog_->tree, view_.tracks);
  if (new_catalog) overview_request_.request = OverviewRequest(*catalog_->tree, filter());
  if (!anchored) return;
  view_.scroll.SetHeights(rows_.scrolling.height(), view_.scroll.pane());
  for (const Row& row : rows_.scrolling.rows) {
    if (row.node->path != top_path || row.y == top_y) continue;
    view_.scroll.JumpTo(view_.scroll.target() + row.y - top_y);
  }
}

void Workspace::Arrange(float width_px, float height_px) {
  const TimeSpan& target = view_.camera.target();
  if (const auto hit = searcher_.Update(calls_, shown_filter_, version(), target.begin_ns)) {
    ShowEvent(*hit);
    view_.panel = kDetailsPanel;
  }
  selection_.Update(calls_, version(), view_.camera.target());
  ApproachSelection(width_px);
  UpdateRows();
  const float pinned_px = std::min(rows_.pinned.height(), std::floor(height_px * kMaxPinnedShare));
  view_.pinned_scroll.SetHeights(rows_.pinned.height(), pinned_px);
  view_.scroll.SetHeights(rows_.scrolling.height(), height_px - pinned_px);
  ScrollToTarget();
  ScrollToCulprit();
  // The banner and the strips take their room as they come, which lets the tracks scroll further.
  if (scroll_to_restore_) {
    view_.scroll.JumpTo(*scroll_to_restore_);
    if (view_.scroll.limit() >= *scroll_to_restore_ || calls_.idle()) scroll_to_restore_.reset();
  }
  if (std::exchange(arranged_panel_, view_.panel) != view_.panel) calls_.clock().RequestFrame();
  Animate();
  FetchLanesInView(width_px);
  overview_request_.span = Tile::PairAround(view_.camera.whole());
  overview_request_.alignments_ns = Alignments();
  overview_.Want(calls_, overview_request_, version(), absl::Seconds(1));
}

void Workspace::ApproachSelection(float width_px) {
  const std::optional<EventSpot>& spot = selection_.spot();
  if (approach_ == Approach::kNone || !spot) return;
  if (const TrackNode* track = catalog_->tree->FindTrack(spot->track_key)) {
    if (approach_ == Approach::kReveal) {
      view_.camera.Reveal(SpanOnAxis(*track, spot->start_ns, spot->dur_ns),
                          std::max(static_cast<int>(width_px), 1));
    }
    view_.tracks.Uncover(*track);
    scroll_target_ = {track, spot->lane};
  }
  approach_ = Approach::kNone;
}

void Workspace::ScrollToTarget() {
  if (!scroll_target_) return;
  const auto [node, lane] = *scroll_target_;
  // A panel that opens in this frame takes its room in the next, so the target holds until then.
  if (view_.panel == arranged_panel_) scroll_target_.reset();
  const Row* pinned = rows_.pinned.Find(node);
  const Row* row = pinned != nullptr ? pinned : rows_.scrolling.Find(node);
  if (row == nullptr) return;
  Scroller& scroll = pinned != nullptr ? view_.pinned_scroll : view_.scroll;
  if (node->track == nullptr) {
    scroll.ScrollTo(row->y);
  } else {
    scroll.Reveal(row->LaneTop(lane), row->LaneTop(lane) + row->lane_pitch);
  }
}

void Workspace::Animate() {
  // A screenshot has no one to watch the way there.
  const double seconds = updates_ == Session::Updates::kOnce ? 100 : calls_.clock().seconds();
  view_.camera.Advance(seconds);
  view_.scroll.Advance(seconds);
  view_.pinned_scroll.Advance(seconds);
  if (view_.camera.moving() || view_.scroll.moving() || view_.pinned_scroll.moving()) {
    calls_.clock().RequestFrame();
  }
}

void Workspace::FetchLanesInView(float width_px) {
  const auto width = static_cast<int>(width_px);
  level_ = Tile::LevelFor(view_.camera.view(), width);
  if (!session_.status().ok()) return;
  std::vector<TrackLane> lanes;
  AppendLanesNear(rows_.pinned, view_.pinned_scroll, &lanes);
  AppendLanesNear(rows_.scrolling, view_.scroll, &lanes);
  // Asking for where the view is heading hides the round trip in the animation.
  const TimeSpan& target = view_.camera.target();
  std::vector<WantedLane> wanted;
  wanted.reserve(lanes.size());
  for (const auto& [node, lane] : lanes) {
    wanted.push_back(
        {.node = node,
         .lane = lane,
         .span = target.Shifted(-view_.ShiftOf(*node)),
         .min_version = node->track->from_log() ? version() : session_.structure_version()});
  }
  if (!view_.all_flows) {
    flows_.Reset();
  } else if (!view_.camera.moving() && !view_.scroll.moving()) {
    flows_.Want(calls_, wanted, filter(), session_.structure_version());
  }
  for (size_t i = 0; i < lanes.size(); ++i) {
    WantedLane undated = wanted[i];
    undated.span = undated.span.Shifted(-undated.node->undated_shift_ns);
    if (undated.node->undated_shift_ns != 0) wanted.push_back(undated);
  }
  fetcher_.Want(wanted, Tile::LevelFor(target, width), filter(), version());
}

v1::Filter Workspace::AreaFilter() const {
  v1::Filter filter = shown_filter_;
  if (!view_.measured) return filter;
  *filter.mutable_range() = MeasuredRange();
  if (view_.measured_tracks.empty()) return filter;
  return OnTracks(filter, *catalog_->tree, [&](const TrackNode& node) {
    return view_.tracks.Shows(node) && view_.Measures(node);
  });
}

bool Workspace::settled() const {
  return session_.loaded() && calls_.idle() && calls_.clock().due() > calls_.clock().now();
}

}  // namespace tracectl::gui
