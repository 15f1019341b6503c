#include "clients/gui/panels/panel.h"

#include <memory>
#include <vector>

namespace tracectl::gui {

std::vector<std::unique_ptr<Panel>> NewPanels() {
  std::vector<std::unique_ptr<Panel>> panels;
  panels.push_back(NewDetailsPanel());
  panels.push_back(NewRangePanel());
  panels.push_back(NewFilesPanel());
  panels.push_back(NewSummaryPanel());
  panels.push_back(NewStatsPanel());
  panels.push_back(NewBreakdownPanel());
  panels.push_back(NewStragglersPanel());
  panels.push_back(NewStallsPanel());
  panels.push_back(NewDiffPanel());
  return panels;
}

}  // namespace tracectl::gui
