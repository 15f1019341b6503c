#pragma once

#include "absl/strings/string_view.h"
#include "clients/gui/control/workspace.h"
#include "clients/gui/draw/timeline.h"
#include "clients/gui/panels/dock.h"
#include "clients/gui/screen/commands.h"
#include "clients/gui/screen/empty_state.h"
#include "clients/gui/screen/popups.h"

namespace tracectl::gui {

// Everything in the window, for one workspace. From the top: the toolbar, banners, the timeline and
// the dock.
class Screen {
 public:
  // Call it between ImGui::NewFrame and ImGui::Render. `composition` is what an input method is
  // composing.
  void Draw(Workspace& workspace, absl::string_view composition);

  Requests& requests() { return requests_; }

 private:
  void DrawEvents(Workspace& workspace);

  Requests requests_;
  Timeline timeline_;
  Dock dock_;
  EmptyState empty_state_;
  Popups popups_;
};

}  // namespace tracectl::gui
