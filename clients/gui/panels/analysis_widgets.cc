#include "clients/gui/panels/analysis_widgets.h"

#include <optional>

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

void DrawFinding(absl::string_view finding, bool alarming, absl::string_view advice) {
  {
    const ScopedFont bold(FontRole::kBold);
    WrappedText(EscapeControls(finding), alarming ? CurrentTheme().warning : 0);
  }
  if (!advice.empty()) WrappedText(EscapeControls(advice), CurrentTheme().dim_text);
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

std::string WorkerText(const v1::Worker& worker) {
  return EscapeControls(
      absl::StrCat(worker.name(), worker.host().empty() ? "" : " on ", worker.host()));
}

}  // namespace tracectl::gui
