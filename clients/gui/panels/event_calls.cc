#include "clients/gui/panels/event_calls.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/panels/flame_graph.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr int kFirstKernelsShown = 4;

}  // namespace

void DrawEventLine(Workspace& workspace, const v1::Event& event) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x;
  ImGui::PushID(event.id().c_str());
  if (ImGui::Selectable("##event")) workspace.ShowEvent(event);
  ImGui::PopID();
  if (!ImGui::IsItemVisible()) return;
  if (ImGui::IsItemHovered()) ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  const std::string duration = event.has_dur_ns() ? FormatDuration(event.dur_ns()) : "open";
  ImGui::SetCursorScreenPos(at);
  EventNameText(event.label().name(), FontRole::kRegular,
                width - TextWidth(FontRole::kRegular, duration) - 16);
  DrawFittedText(FontRole::kRegular, at, width - 4, CurrentTheme().dim_text, duration, 1);
}

bool EventCalls::HasAny(const v1::GetEventResponse& details) {
  return !details.kernels().empty() || !details.stack_slices().empty();
}

void EventCalls::Draw(Workspace& workspace, const v1::GetEventResponse& details) {
  if (std::exchange(shown_id_, details.event().id()) != details.event().id()) {
    all_kernels_ = false;
    ImGui::SetScrollY(0);
  }
  DrawKernels(workspace, details);
  const Events& stack = details.stack_slices();
  const bool launched = details.event().track().device() == v1::DEVICE_GPU && !stack.empty() &&
                        stack.rbegin()->track().key() != details.event().track().key();
  DrawStack(workspace, launched ? "Launched from" : "Called from", stack);
  DrawStack(workspace, "The backward of", details.forward_stack_slices());
}

void EventCalls::DrawKernels(Workspace& workspace, const v1::GetEventResponse& details) {
  const int count = details.kernels_size();
  if (count == 0) return;
  int64_t total_ns = 0;
  for (const v1::Event& kernel : details.kernels()) total_ns = AddTime(total_ns, kernel.dur_ns());
  DimText(absl::StrCat("Launched ", details.more_kernels() ? "over " : "", CountOf(count, "kernel"),
                       details.more_kernels() ? "; these take " : ", ", FormatDuration(total_ns)));
  const int shown = all_kernels_ || count <= kFirstKernelsShown + 1 ? count : kFirstKernelsShown;
  for (int i = 0; i < shown; ++i) DrawEventLine(workspace, details.kernels(i));
  if (shown < count && Link(absl::StrCat("and ", FormatCount(count - shown), " more")))
    all_kernels_ = true;
  ImGui::Spacing();
}

void EventCalls::DrawStack(Workspace& workspace, const char* title, const Events& stack) {
  if (stack.empty()) return;
  const auto is_framework = [](const v1::Event& slice) {
    return IsFrameworkFrame(slice.label().name());
  };
  ImGui::PushID(title);
  DimText(title);
  if (const auto hidden = std::ranges::count_if(stack, is_framework); hidden > 0) {
    ImGui::SameLine(0, 12);
    if (Link((all_frames_ ? "hide " : "show ") + CountOf(hidden, "library frame")))
      all_frames_ = !all_frames_;
  }
  for (int i = stack.size() - 1; i >= 0; --i) {
    if (all_frames_ || !is_framework(stack[i])) DrawEventLine(workspace, stack[i]);
  }
  ImGui::PopID();
  ImGui::Spacing();
}

}  // namespace tracectl::gui
