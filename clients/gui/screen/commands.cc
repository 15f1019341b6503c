#include "clients/gui/screen/commands.h"

#include <cmath>
#include <optional>

#include "clients/gui/draw/theme.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/state/keys.h"
#include "imgui.h"

namespace tracectl::gui {
namespace {

// While a key is held.
constexpr double kZoomPerSecond = 24;
constexpr double kViewsPerSecond = 1.3;
constexpr float kScrollPxPerSecond = 1100;
// A tap moves as far as holding the key for this long.
constexpr double kTapSeconds = 0.08;

bool Pressed(int key) { return IsKeyPressed(key, /*repeat=*/false); }

// For how long `key` has acted in this frame.
double HeldSeconds(int key, FrameClock& clock) {
  if (!IsKeyDown(key)) return 0;
  clock.RequestFrame();
  return Pressed(key) ? kTapSeconds : clock.seconds();
}

void HandleMovement(Workspace& workspace, double pointer_fraction) {
  ViewState& view = workspace.view();
  const auto held = [&](int key) { return HeldSeconds(key, workspace.calls().clock()); };
  if (const double out = held('s') - held('w'); out != 0) {
    view.camera.ZoomAt(pointer_fraction, std::pow(kZoomPerSecond, out));
  }
  if (const double right = held('d') + held(kKeyRight) - held('a') - held(kKeyLeft); right != 0) {
    view.camera.Pan(ScaleLength(view.camera.target().length_ns(), right * kViewsPerSecond));
  }
  view.scroll.ScrollBy(static_cast<float>(held(kKeyDown) - held(kKeyUp)) * kScrollPxPerSecond);
  if (IsKeyPressed(kKeyPageDown)) view.scroll.ScrollBy(view.scroll.pane() * 0.9F);
  if (IsKeyPressed(kKeyPageUp)) view.scroll.ScrollBy(view.scroll.pane() * -0.9F);
  if (Pressed(kKeyHome)) view.scroll.ScrollTo(0);
  if (Pressed(kKeyEnd)) view.scroll.ScrollTo(view.scroll.limit());
  if (Pressed('f')) view.camera.ShowWhole();
  if (Pressed('z')) workspace.Focus();
  if (Pressed('l')) ToggleFollow(workspace);
  if (Pressed('p')) workspace.ShowNextProfiledWindow();
  if (Pressed(']')) workspace.FollowFlow(1);
  if (Pressed('[')) workspace.FollowFlow(-1);
}

void MeasureSelection(Workspace& workspace) {
  const std::optional<TimeSpan> span = workspace.SelectedSpan();
  if (!span) return workspace.Notify("Select an event to measure it");
  workspace.Measure(*span);
}

// Each press undoes one more thing.
void Escape(Workspace& workspace) {
  if (!workspace.selection().empty() || workspace.view().measured) return workspace.Dismiss();
  if (!workspace.searcher().text().empty()) return workspace.searcher().SetText("");
  workspace.view().panel.clear();
}

void HandlePlainKeys(Workspace& workspace, Requests* requests) {
  ViewState& view = workspace.view();
  const bool shift = ImGui::GetIO().KeyShift;
  if (Pressed('/')) (shift ? requests->show_help : requests->focus_search) = true;
  if (Pressed(kKeyF1) || Pressed('?')) requests->show_help = true;
  if (Pressed('g')) requests->show_ranks = true;
  if (Pressed('i')) view.panel = kInstancesPanel;
  if (Pressed('m')) MeasureSelection(workspace);
  if (Pressed('x')) view.all_flows = !view.all_flows;
  if (Pressed('t')) shift ? ToggleTheme() : ToggleWallTime(workspace);
  if (Pressed('c')) view.tracks.SetAllCollapsed(true);
  if (Pressed('e')) view.tracks.SetAllCollapsed(false);
  if (Pressed(kKeyEscape)) Escape(workspace);
  if (IsKeyPressed(kKeyEnter)) workspace.searcher().Step(shift ? -1 : 1);
  for (int digit = 1; digit <= 9; ++digit) {
    if (Pressed('0' + digit) && !shift) requests->toggle_panel = digit - 1;
  }
}

}  // namespace

void CopyViewCommand(Workspace& workspace) {
  ImGui::SetClipboardText(ViewCommand(workspace.CurrentOptions()).c_str());
  workspace.Notify("Copied a tracectl view command that opens this view");
}

void ToggleWallTime(Workspace& workspace) {
  if (workspace.catalog().relative_clock) {
    return workspace.Notify("These events carry no date, only times from an unknown origin");
  }
  workspace.view().wall_time = !workspace.view().wall_time;
}

void ToggleFollow(Workspace& workspace) {
  Camera& camera = workspace.view().camera;
  camera.mode() == Camera::Mode::kFollow ? camera.Show(camera.target()) : camera.Follow();
}

void ToggleTheme() { SetTheme(!CurrentTheme().dark); }

void HandleKeys(Workspace& workspace, double pointer_fraction, Requests* requests) {
  const ImGuiIO& io = ImGui::GetIO();
  if (io.KeyCtrl && Pressed('q')) requests->quit = true;
  if (io.KeyAlt && Pressed('r')) workspace.searcher().SetRegex(!workspace.searcher().regex());
  // It also types a character, which is not meant for the search.
  if (io.KeyAlt && IsKeyDown('r')) ImGui::GetIO().InputQueueCharacters.clear();
  if (KeysAreTaken()) return;
  if (io.KeyAlt) {
    if (Pressed(kKeyLeft)) workspace.Revisit(-1);
    if (Pressed(kKeyRight)) workspace.Revisit(1);
    return;
  }
  if (io.KeyCtrl) {
    if (Pressed('c')) CopyViewCommand(workspace);
    if (Pressed('o')) requests->show_open = true;
    if (Pressed('f')) (io.KeyShift ? requests->focus_track_filter : requests->focus_search) = true;
    return;
  }
  HandleMovement(workspace, pointer_fraction);
  HandlePlainKeys(workspace, requests);
}

}  // namespace tracectl::gui
