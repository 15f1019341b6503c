#include "clients/gui/draw/hover_tooltip.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/state/counter_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kTooltipWidthPx = 500;
constexpr float kTooltipRoomPx = 190;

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
  // Clear of the event's lane, so that it hides neither a label nor a curve.
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  const float x = ImGui::GetMousePos().x;
  const bool above = hover.bottom + kTooltipRoomPx > screen.y;
  const bool leftward = x + kTooltipWidthPx > screen.x;
  ImGui::SetNextWindowPos(
      {x + (leftward ? -10.0F : 14.0F), above ? hover.top - 6 : hover.bottom + 6}, ImGuiCond_Always,
      {leftward ? 1.0F : 0.0F, above ? 1.0F : 0.0F});
  ImGui::BeginTooltip();
  ImGui::PushTextWrapPos(kTooltipWidthPx - 30);
  {
    const ScopedFont bold(FontRole::kBold);
    EventNameText(hover.name.full);
  }
  if (hover.sample) {
    const auto text = [&](double value) { return CounterText(track->track->name(), value); };
    TooltipFact("Value", text(hover.sample->last));
    if (text(hover.sample->min) != text(hover.sample->max)) {
      TooltipFact("Range", absl::StrCat(text(hover.sample->min), " to ", text(hover.sample->max)));
    }
  } else if (track->track->kind() == v1::EVENT_KIND_SLICE) {
    const std::string length = FormatDuration(span.length_ns());
    // Where an open slice is drawn to says how long it has run only while its file grows.
    const bool running = track->track->live() && span.end_ns == workspace.session().NowNs();
    TooltipFact("Duration", hover.spot.dur_ns != kStillOpen ? length
                            : running                       ? length + ", still open"
                                                            : "it never ended");
  }
  TooltipFact("Start", workspace.time_style().Format(span.begin_ns));
  if (!hover.name.category.empty()) TooltipFact("Category", hover.name.category);
  TooltipFact("Track", FullTitle(*track));
  if (track->undated_shift_ns != 0 && hover.spot.start_ns < kEarliestDateNs) {
    Text("Its line has no time stamp, so it is drawn before the first that has.",
         canvas.theme.faint_text);
  }
  if (hover.count > 1) {
    Text(absl::StrCat(hover.sample ? "The last of " : "The longest of ", FormatCount(hover.count),
                      " here; zoom in for the others"),
         canvas.theme.faint_text);
  }
  ImGui::PopTextWrapPos();
  ImGui::EndTooltip();
}

}  // namespace tracectl::gui
