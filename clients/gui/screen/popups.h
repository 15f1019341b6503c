#pragma once

#include <string>

#include "clients/gui/control/workspace.h"
#include "clients/gui/screen/commands.h"

namespace tracectl::gui {

// The dialogs that open over the timeline: the help, going to a rank, and opening something else.
class Popups {
 public:
  void Draw(Workspace& workspace, Requests* requests);

 private:
  void DrawRanks(Workspace& workspace);
  void DrawOpen(const Workspace& workspace, Requests* requests);

  // What has been typed into the open one.
  std::string typed_;
};

}  // namespace tracectl::gui
