#pragma once

#include <vector>

#include "clients/gui/control/workspace.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl::gui {

// One rank in one step of a heat map.
struct HeatCell {
  int line = 0;
  int column = 0;

  bool operator==(const HeatCell&) const = default;
};

// Fits a heat map into at most `max_rows` rows. Where ranks share a row, it shows the worst of them
// in each step, so that one slow rank among hundreds stays visible.
std::vector<std::vector<HeatCell>> FitHeatMap(const v1::HeatMap& map, int max_rows);

// Where a cell's step lies on the timeline.
v1::Spot SpotOfCell(const v1::HeatMap& map, HeatCell cell);

// Draws it into the rest of the window, with the stragglers' names marked. A click on a cell shows
// its step.
void DrawHeatMap(Workspace& workspace, const v1::StragglerReport& report);

}  // namespace tracectl::gui
