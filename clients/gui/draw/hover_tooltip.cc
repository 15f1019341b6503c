#include "clients/gui/draw/hover_tooltip.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "clients/gui/draw/widgets.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

void TooltipFact(absl::string_view name, absl::string_view value) {
  DimText(name);
  ImGui::SameLine(84);
  Text(value);
}

}  // namespace

void DrawHoverTooltip(const Canvas& canvas, const Hover& hover) {
  const Workspace& workspace = canvas.workspace;
  const TrackNode* track = workspace.catalog().tree->FindTrack(hover.spot.track_key);
  const TimeSpan span = workspace.SpanOnAxis(*track, hover.spot.start_ns, hover.spot.dur_ns);
  ImGui::BeginTooltip();
  ImGui::PushTextWrapPos(520);
  {
    const ScopedFont bold(FontRole::kBold);
    EventNameText(hover.name.full);
  }
  if (hover.sample) {
    TooltipFact("Value", FormatValue(hover.sample->last));
    if (hover.sample->min != hover.sample->max) {
      TooltipFact("Range", absl::StrCat(FormatValue(hover.sample->min), " to ",
                                        FormatValue(hover.sample->max)));
    }
  } else if (track->track->kind() == v1::EVENT_KIND_SLICE) {
    const bool open = hover.spot.dur_ns == kStillOpen;
    TooltipFact("Duration",
                absl::StrCat(FormatDuration(span.length_ns()), open ? ", still open" : ""));
  }
  TooltipFact("Start", workspace.time_style().Format(span.begin_ns));
  if (!hover.name.category.empty()) TooltipFact("Category", hover.name.category);
  TooltipFact("Track", FullTitle(*track));
  if (hover.count > 1) {
    Text(absl::StrCat(hover.sample ? "The last of " : "The longest of ", FormatCount(hover.count),
                      " here; zoom in for the others"),
         canvas.theme.faint_text);
  }
  ImGui::PopTextWrapPos();
  ImGui::EndTooltip();
}

}  // namespace tracectl::gui
