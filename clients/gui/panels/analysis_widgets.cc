#include "clients/gui/panels/analysis_widgets.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/gui/state/ranges.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {

v1::Filter InMeasuredRange(const Workspace& workspace, v1::Filter filter) {
  if (const auto& range = workspace.view().measured)
    *filter.mutable_range() = AbsoluteRange(*range);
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

v1::StatsRequest::Order StatsOrderFor(const std::string& sorted_by) {
  const std::vector<std::string> names = StatsOrderNames();
  const auto found = std::ranges::find(names, sorted_by);
  if (found == names.end()) return v1::StatsRequest::ORDER_KEYS;
  return static_cast<v1::StatsRequest::Order>(v1::StatsRequest::ORDER_TOTAL +
                                              (found - names.begin()));
}

void DrawScope(const Workspace& workspace) {
  const auto& range = workspace.view().measured;
  ImGui::AlignTextToFramePadding();
  Text(range ? absl::StrCat("In the measured ", FormatDuration(range->length_ns()))
             : "All of the run; Shift+drag for a range",
       CurrentTheme().faint_text);
}

void ShowWorkerSpot(Workspace& workspace, const v1::Worker& worker, const v1::Spot& spot) {
  workspace.ShowSpot(spot, worker.has_rank() ? std::optional(worker.rank()) : std::nullopt);
}

}  // namespace tracectl::gui
