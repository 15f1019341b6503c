#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "clients/gui/control/workspace.h"
#include "clients/gui/fetch/frame_clock.h"
#include "clients/gui/platform/glyph_atlas.h"
#include "clients/gui/platform/image.h"
#include "clients/gui/screen/screen.h"
#include "clients/gui/state/view_options.h"
#include "imgui.h"

namespace tracectl::gui {

// Turns the input in its ImGui context into frames. It knows no display: a window, a browser's tab,
// a screenshot and the benchmark each drive one. Several must take turns, each with MakeCurrent.
class App {
 public:
  struct Options {
    // The display's pixels for each of the interface's.
    float scale = 1;
    bool dark = true;
    Session::Updates updates = Session::Updates::kFollow;
    // Called from other threads when a frame should be built.
    std::function<void()> wake;
  };

  // ImGui takes up to this many more frames to size a popup or move the focus.
  static constexpr int kFramesAfterInput = 2;

  // The new one is current.
  static absl::StatusOr<std::unique_ptr<App>> Create(Options options, const ViewOptions& view);

  // Makes its ImGui context and its theme the ones in use.
  void MakeCurrent();
  // Renders the fonts anew, for a display of another density.
  absl::Status SetScale(float scale);

  // Reads it, and replaces what is shown once it has events. The Open dialog tells how it goes.
  void Open(const ViewOptions& view);

  // Lays out one frame for a window of `size` in the interface's pixels. It never waits.
  void BuildFrame(ImVec2 size, absl::string_view composition = "");
  // Draws the frame that was built last.
  void Paint(const Image& target) const;

  // For the window's frame or the browser's tab.
  std::string Title() const;
  float scale() const { return options_.scale; }
  bool dark() const { return options_.dark; }
  Workspace& workspace() { return *workspace_; }
  FrameClock& clock() { return clock_; }
  // Null unless something else is being opened.
  const Workspace* opening() const { return screen_->requests().opening.get(); }
  const GlyphAtlas& atlas() const { return *atlas_; }
  bool quit_requested() const { return screen_->requests().quit; }

 private:
  explicit App(Options options);

  std::unique_ptr<Workspace> NewWorkspace(const ViewOptions& view);
  void Show(std::unique_ptr<Workspace> workspace);

  Options options_;
  const std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context_;
  std::unique_ptr<GlyphAtlas> atlas_;
  FrameClock clock_;
  absl::Duration last_frame_;
  // The screen's panels own calls, so it must go first.
  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<Screen> screen_;
};

}  // namespace tracectl::gui
