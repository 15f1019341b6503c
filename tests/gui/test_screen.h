#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "clients/gui/app/app.h"
#include "gtest/gtest.h"
#include "tests/support/temp_dir.h"

namespace tracectl::gui {

// Some text on one line of the screen, with no gap in it wider than a few spaces.
struct DrawnPhrase {
  std::string text;
  ImVec2 min;
  ImVec2 max;
  ImU32 color;  // Of its first character.
  bool in_panel;
};

// The whole GUI in this process, used as a person would: by reading what it draws, and by the mouse
// and the keys. Each action returns once nothing is loading or moving any more.
//
//   TestScreen screen({.files = {trace}});
//   screen.Click("Stats");
//   EXPECT_THAT(screen.Text(), HasSubstr("gemm kernel 10 3.00 ms"));
class TestScreen {
 public:
  enum Modifier { kPlain = 0, kShift = 1, kCtrl = 2, kAlt = 4 };

  explicit TestScreen(const ViewOptions& view, ImVec2 size = {1280, 720});

  // What the last frame drew, read back from its glyphs, less what is clipped or lies under a
  // popup. In the order of drawing: the timeline comes before the dock, and popups come last.
  std::vector<DrawnPhrase> Phrases() const;
  // Those, with a space between them.
  std::string Text() const;
  // Likewise, of only the open panel.
  std::string PanelText() const;
  // The last phrase that is `text`, or else the last that holds it. Fails the test if none does.
  DrawnPhrase Find(absl::string_view text) const;

  void Hover(ImVec2 at);
  void Click(ImVec2 at, ImGuiMouseButton button = ImGuiMouseButton_Left);
  void Click(absl::string_view text, ImGuiMouseButton button = ImGuiMouseButton_Left);
  void Wheel(ImVec2 at, float notches);
  void Drag(ImVec2 from, ImVec2 to, int modifiers = kPlain);
  // `key` is as in state/keys.h.
  void Press(int key, int modifiers = kPlain);
  void Type(const std::string& text);
  // For after a change that was made to the workspace directly.
  void Settle();

  Workspace& workspace() { return app_->workspace(); }
  App& app() { return *app_; }

 private:
  const ImVec2 size_;
  const TempDir state_home_;
  std::unique_ptr<App> app_;
};

}  // namespace tracectl::gui
