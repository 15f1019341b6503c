#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "clients/gui/control/flows_in_view.h"
#include "clients/gui/control/searcher.h"
#include "clients/gui/control/selected_event.h"
#include "clients/gui/control/verdict.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/frame_clock.h"
#include "clients/gui/fetch/overview.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/fetch/session.h"
#include "clients/gui/fetch/tile_cache.h"
#include "clients/gui/fetch/tile_fetcher.h"
#include "clients/gui/layout/boxes.h"
#include "clients/gui/layout/rows.h"
#include "clients/gui/layout/ticks.h"
#include "clients/gui/state/event_spot.h"
#include "clients/gui/state/view_options.h"
#include "clients/gui/state/view_state.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl::gui {

// The titles of the panels that open by themselves.
inline constexpr char kDetailsPanel[] = "Details";
inline constexpr char kInstancesPanel[] = "Instances";
inline constexpr char kFlamePanel[] = "Flame";
inline constexpr char kRangePanel[] = "Range";
inline constexpr char kFilesPanel[] = "Files";

// All that one window shows, and all that the user can do to it, with no drawing. UI thread only.
class Workspace {
 public:
  // `wake` is called from other threads when a frame should be drawn.
  Workspace(ViewOptions options, Session::Updates updates, FrameClock* clock,
            std::function<void()> wake);

  // Each frame calls Update, then handles input, then calls Arrange with the size of the area that
  // holds the tracks, and then draws.
  void Update();
  void Arrange(float width_px, float height_px);

  // Asking the daemon, as in `remote.Want(workspace.calls(), request, workspace.version())`.

  Calls& calls() { return calls_; }
  // Grows whenever events may have changed.
  uint64_t version() const { return session_.version(); }
  // The run, and the command line's filters. It has no range.
  const v1::Filter& filter() const { return session_.filter(); }
  // Likewise, narrowed to the tracks that the device switch and the track filter leave.
  const v1::Filter& shown_filter() const { return shown_filter_; }
  // Likewise, narrowed to the measured range and its tracks, if there is one.
  v1::Filter AreaFilter() const;
  // The measured range in its tracks' own time, which differs from the axis's in a recording that
  // is aligned. There must be one.
  v1::Range MeasuredRange() const;
  // What is added to the times of each part of the axis: each recording if they are aligned, and
  // else the dated events and any undated ones.
  std::vector<int64_t> Alignments() const;
  bool aligned() const { return catalog_->far_apart && view_.align_recordings; }
  // Where a time is drawn whose track is not known.
  int64_t OnAxis(int64_t time_ns) const;

  // Going somewhere. Each unfolds, scrolls and zooms as far as it has to.

  void ShowEvent(const v1::Event& event);
  void ShowEventWithId(const std::string& id);
  // Goes back (-1) to the event selected before and to the view that it was seen in, or forward
  // (1).
  void Revisit(int direction);
  // Selects the event if `spot` names one, and else shows its time on its track or on `rank`.
  void ShowSpot(const v1::Spot& spot, std::optional<int32_t> rank = std::nullopt);
  void ShowNode(const TrackNode& node);
  // Shows when it happened, with what came before, and who is at fault.
  void ShowDiagnosis(const v1::Diagnosis& diagnosis);
  // Selects a counter's greatest sample.
  void ShowPeak(const TrackNode& counter);
  // Fills the view with the selected event, else with the measured range.
  void Focus();
  // Selects the other end of the selected event's first outgoing (1) or incoming (-1) arrow.
  void FollowFlow(int direction);
  void ShowNextProfiledWindow();

  // Selects an event that is on the screen, and opens its details.
  void Select(const EventSpot& spot);
  // `tracks` is as in ViewState::measured_tracks.
  void Measure(const TimeSpan& span, std::set<std::string> tracks = {});
  // Drops the selection and the measured range, and closes their panels.
  void Dismiss();
  void ChooseRun(const std::string& name) { session_.ChooseRun(name); }
  // Shows `text` for a moment.
  void Notify(std::string text);

  // What to draw.

  ViewState& view() { return view_; }
  const ViewState& view() const { return view_; }
  const Session& session() const { return session_; }
  const Catalog& catalog() const { return *catalog_; }
  const RowLayout& rows() const { return rows_; }
  SelectedEvent& selection() { return selection_; }
  Searcher& searcher() { return searcher_; }
  const Verdict& verdict() const { return verdict_; }
  // From a stuck job's last progress to where the slices that it left open are drawn.
  const std::optional<TimeSpan>& hang() const { return hang_; }
  // Where the profiler recorded.
  std::vector<TimeSpan> ProfiledWindows() const;
  const FlowsInView& flows() const { return flows_; }
  const Overview* overview() const { return overview_.last_reply().get(); }
  const TileFetcher& tiles() const { return fetcher_; }
  // The best that has arrived for a lane in view. Valid until the next Update.
  LaneContent ContentOf(const TrackNode& track, uint32_t lane);
  // Where an event of `track` is drawn.
  TimeSpan SpanOnAxis(const TrackNode& track, int64_t start_ns, int64_t dur_ns) const;
  // Likewise for the selected event; unset if there is none, or its track is gone.
  std::optional<TimeSpan> SelectedSpan() const;
  TimeStyle time_style() const;
  // Empty unless one is showing.
  const std::string& notice() const { return notice_; }

  // As it was opened.
  const ViewOptions& options() const { return options_; }
  // The options that would open this very view.
  ViewOptions CurrentOptions() const;
  // Whether nothing is loading or moving. Never true while it follows a daemon.
  bool settled() const;

 private:
  // What to do about the selected event once its spot is known.
  enum class Approach { kNone, kScroll, kReveal };

  void RestoreView();
  void NoticeRuns();
  void UpdateCamera(const TimeSpan& extent);
  void ScrollToCulprit();
  void UpdateRows();
  void ApproachSelection(float width_px);
  void ScrollToTarget();
  void Animate();
  void FetchLanesInView(float width_px);
  // On the axis.
  int64_t OpenEndNs(const TrackNode& track) const;

  const ViewOptions options_;
  const Session::Updates updates_;
  // Declared before all that own a Call, so that it outlives them.
  Calls calls_;
  Session session_;
  ViewState view_;
  bool restored_ = false;
  // Whether the view is still as it opened, and so may go to the verdict's culprit.
  bool awaits_culprit_ = false;
  // As of the frame before.
  std::string shown_run_;
  int run_count_ = 0;

  // `rows_` and `scroll_target_` point into it.
  std::shared_ptr<const Catalog> catalog_;
  RowLayout rows_;
  uint64_t rows_version_ = 0;
  v1::Filter shown_filter_;
  AlignedRequest<v1::ViewportRequest> overview_request_;
  std::optional<TrackLane> scroll_target_;
  std::optional<float> scroll_to_restore_;
  std::string arranged_panel_;
  Approach approach_ = Approach::kNone;

  TileCache cache_;
  TileFetcher fetcher_;
  int level_ = 0;
  SelectedEvent selection_;
  Searcher searcher_;
  FlowsInView flows_;
  Verdict verdict_;
  std::optional<TimeSpan> hang_;
  Call peak_call_;
  Remote<AlignedRequest<v1::ViewportRequest>, Overview> overview_{FetchOverview};

  std::string notice_;
  absl::Duration notice_ends_;
};

}  // namespace tracectl::gui
