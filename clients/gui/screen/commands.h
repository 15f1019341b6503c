#pragma once

#include <memory>
#include <optional>

#include "clients/gui/control/workspace.h"
#include "clients/gui/state/view_options.h"

namespace tracectl::gui {

// What a key or a button has asked of another part of the screen. Each is cleared when it is done.
struct Requests {
  bool focus_search = false;
  bool focus_track_filter = false;
  bool show_help = false;
  bool show_ranks = false;
  bool show_open = false;
  std::optional<size_t> toggle_panel;
  // The application makes `opening` of `open`, and shows it once the Open dialog sets `opened`.
  std::optional<ViewOptions> open;
  std::unique_ptr<Workspace> opening;
  bool opened = false;
  bool quit = false;
};

// The commands that have both a key and a button.
void CopyViewCommand(Workspace& workspace);
void ToggleWallTime(Workspace& workspace);
void ToggleFollow(Workspace& workspace);
void ToggleTheme();

// Acts on the keys, unless they are going into a text field or a popup. W and S zoom at
// `pointer_fraction` of the view's width.
void HandleKeys(Workspace& workspace, double pointer_fraction, Requests* requests);

}  // namespace tracectl::gui
