#include "clients/gui/screen/screen.h"

#include <optional>
#include <utility>

#include "clients/gui/draw/widgets.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/screen/status_messages.h"
#include "clients/gui/screen/toolbar.h"
#include "imgui_internal.h"

namespace tracectl::gui {
namespace {

void BeginFullWindow() {
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, 0);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
  ImGui::Begin("tracectl", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove |
                   ImGuiWindowFlags_NoScrollWithMouse | ImGuiWindowFlags_NoBringToFrontOnFocus);
  ImGui::PopStyleVar(3);
  // Focusing a field must not scroll the window as a whole.
  ImGui::SetScrollX(0);
  ImGui::SetScrollY(0);
  // Smooths edges over one of the display's pixels, not one of the interface's.
  ImGui::GetWindowDrawList()->_FringeScale = 1 / ImGui::GetIO().DisplayFramebufferScale.x;
}

void DrawComposition(absl::string_view composition) {
  const std::optional<ImVec2> caret = TextCaret();
  if (composition.empty() || !caret) return;
  ImGui::SetNextWindowPos({caret->x, caret->y + 22});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {8, 5});
  ImGui::BeginTooltip();
  Text(composition);
  ImGui::EndTooltip();
  ImGui::PopStyleVar();
}

}  // namespace

void Screen::Draw(Workspace& workspace, absl::string_view composition) {
  BeginFullWindow();
  HandleKeys(workspace, timeline_.pointer_fraction(), &requests_);
  DrawToolbar(workspace, &requests_);
  workspace.catalog().extent ? DrawEvents(workspace) : empty_state_.Draw(workspace, &requests_);
  popups_.Draw(workspace, &requests_);
  DrawComposition(composition);
  ImGui::End();
}

void Screen::DrawEvents(Workspace& workspace) {
  if (const auto index = std::exchange(requests_.toggle_panel, std::nullopt)) {
    dock_.Toggle(workspace, *index);
  }
  ImGui::SetCursorScreenPos({0, kToolbarHeight});
  DrawSessionBanners(workspace);
  dock_.DrawBanners(workspace);
  const float top = ImGui::GetCursorScreenPos().y;
  const float bottom = ImGui::GetWindowHeight() - dock_.Height(workspace, ImGui::GetWindowHeight());
  DrawTrackFilter(workspace, top, timeline_.names_width(), &requests_);
  timeline_.Draw(workspace, top, bottom);
  DrawNotice(workspace, bottom);
  dock_.Draw(workspace, bottom);
}

}  // namespace tracectl::gui
