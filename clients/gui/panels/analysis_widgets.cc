#include "clients/gui/panels/analysis_widgets.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {

v1::Filter InMeasuredRange(const Workspace& workspace, v1::Filter filter) {
  if (workspace.view().measured) *filter.mutable_range() = workspace.MeasuredRange();
  return filter;
}

void DrawFindings(absl::Span<const Finding> findings) {
  for (const Finding& finding : findings) {
    {
      const ScopedFont bold(FontRole::kBold);
      WrappedText(EscapeControls(finding.text), finding.alarming ? CurrentTheme().warning : 0);
    }
    if (!finding.advice.empty())
      WrappedText(EscapeControls(finding.advice), CurrentTheme().dim_text);
  }
}

std::string TopRowsRemark(int listed, uint64_t total) {
  if (std::cmp_greater_equal(listed, total)) return "";
  return absl::StrCat(" The top ", FormatCount(listed), " of ", FormatCount(total),
                      " rows are listed.");
}

v1::StatsRequest::Order StatsOrderFor(const TableOrder& order) {
  const std::vector<std::string> names = StatsOrderNames();
  const auto found = std::ranges::find(names, absl::AsciiStrToLower(order.title));
  if (found == names.end()) return v1::StatsRequest::ORDER_UNSPECIFIED;
  return static_cast<v1::StatsRequest::Order>(v1::StatsRequest::ORDER_TOTAL +
                                              (found - names.begin()));
}

void DrawScope(const Workspace& workspace, Scope scope) {
  const auto& range = workspace.view().measured;
  ImGui::AlignTextToFramePadding();
  FittedText(range ? absl::StrCat("In the measured ", FormatDuration(range->length_ns()),
                                  scope == Scope::kArea ? OnMeasuredTracks(workspace) : "")
                   : "All of the run; Shift+drag for a range",
             Cut::kEnd, range ? CurrentTheme().accent : CurrentTheme().faint_text);
}

std::string OnMeasuredTracks(const Workspace& workspace) {
  const ViewState& view = workspace.view();
  if (view.measured_tracks.empty()) return "";
  std::vector<const TrackNode*> tracks;
  for (const TrackNode& node : workspace.catalog().tree->nodes()) {
    if (node.track != nullptr && view.tracks.Shows(node) && view.Measures(node))
      tracks.push_back(&node);
  }
  return " on " + (tracks.size() == 1 ? tracks[0]->title : CountOf(std::ssize(tracks), "track"));
}

void ShowWorkerSpot(Workspace& workspace, const v1::Worker& worker, const v1::Spot& spot) {
  workspace.ShowSpot(spot, worker.has_rank() ? std::optional(worker.rank()) : std::nullopt);
}

}  // namespace tracectl::gui
