#pragma once

#include <string>
#include <vector>

#include "clients/gui/control/workspace.h"
#include "clients/gui/screen/commands.h"
#include "clients/gui/screen/folder_listing.h"

namespace tracectl::gui {

// For a workspace with no events: how far its files are read, or why there are none.
void DrawWhyEmpty(const Workspace& workspace);

// Takes the timeline's place while there are no events: says why, and offers to open something.
class EmptyState {
 public:
  EmptyState();

  void Draw(Workspace& workspace, Requests* requests);

 private:
  void DrawWaysToOpen(Workspace& workspace, Requests* requests);

  DiskAnswer<std::vector<std::string>> recent_;
};

}  // namespace tracectl::gui
