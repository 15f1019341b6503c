#include "clients/gui/panels/panel.h"

#include <memory>
#include <vector>

namespace tracectl::gui {

std::vector<std::unique_ptr<Panel>> NewPanels() {
  std::vector<std::unique_ptr<Panel>> panels;
  panels.push_back(NewDetailsPanel());
  panels.push_back(NewRangePanel());
  panels.push_back(NewFilesPanel());
  return panels;
}

}  // namespace tracectl::gui
