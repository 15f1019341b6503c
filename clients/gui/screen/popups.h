#pragma once

#include <string>

#include "clients/gui/control/workspace.h"
#include "clients/gui/screen/commands.h"
#include "clients/gui/screen/open_dialog.h"

namespace tracectl::gui {

// The dialogs that open over the timeline: the help, going to a rank, and opening something else.
class Popups {
 public:
  void Draw(Workspace& workspace, Requests* requests);

 private:
  void DrawRanks(Workspace& workspace);

  // What has been typed to find a rank.
  std::string typed_;
  OpenDialog open_;
  // Whether that dialog has shown Requests::opening, which closing it then gives up.
  bool showed_opening_ = false;
};

}  // namespace tracectl::gui
