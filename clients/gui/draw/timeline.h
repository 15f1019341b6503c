#pragma once

#include <optional>

#include "clients/gui/control/workspace.h"
#include "clients/gui/draw/canvas.h"
#include "clients/gui/draw/context_menu.h"
#include "clients/gui/draw/hit_marks.h"
#include "clients/gui/draw/minimap.h"
#include "clients/gui/draw/pace_strips.h"
#include "clients/gui/draw/timeline_pointer.h"

namespace tracectl::gui {

// The minimap, the strips of steps and GPUs, the ruler and the tracks, across the window's width.
class Timeline {
 public:
  static constexpr float kMinimapHeight = 42;

  // Draws between `top` and `bottom`. The corner left of the minimap stays free.
  void Draw(Workspace& workspace, float top, float bottom);

  // The width of the column of names.
  float names_width() const { return names_width_; }
  // How far across the view the pointer is, from 0 to 1; the middle if it is elsewhere.
  double pointer_fraction() const { return pointer_fraction_; }

 private:
  void ResizeNames(float top, float bottom);

  float names_width_ = 250;
  double pointer_fraction_ = 0.5;
  Minimap minimap_;
  PaceStrips strips_;
  HitMarks ruler_hits_;
  ContextMenu menu_;
  TimelinePointer pointer_;
  std::optional<Hover> hover_;
};

}  // namespace tracectl::gui
