#pragma once

#include "clients/gui/control/workspace.h"
#include "clients/gui/draw/hit_marks.h"
#include "clients/gui/layout/time_axis.h"
#include "imgui.h"

namespace tracectl::gui {

// The whole run in a strip: how busy it was, its loss, its profiled windows, the hits of a search,
// and the part in view. Dragging in it moves the view, or draws a new one.
class Minimap {
 public:
  void Draw(Workspace& workspace, ImVec2 min, ImVec2 max);

 private:
  void HandlePointer(Workspace& workspace, const TimeAxis& axis);

  HitMarks hits_;
  // Whether the press was inside the part in view.
  bool moving_view_ = false;
};

}  // namespace tracectl::gui
