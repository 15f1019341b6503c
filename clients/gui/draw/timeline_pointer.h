#pragma once

#include <cstdint>
#include <optional>

#include "clients/gui/control/workspace.h"
#include "clients/gui/draw/canvas.h"
#include "clients/gui/layout/time_axis.h"
#include "imgui.h"

namespace tracectl::gui {

// What the mouse does over the ruler and the tracks.
class TimelinePointer {
 public:
  // The tracks lie right of `axis.left()` between `top` and `bottom`, under the ruler. `hover` is
  // what the frame before had under the pointer.
  void Handle(Workspace& workspace, const TimeAxis& axis, float top, float bottom,
              const std::optional<Hover>& hover);

  // Where it rests over the tracks; unset during a drag.
  std::optional<ImVec2> resting() const { return resting_; }

 private:
  enum class Gesture { kPan, kMeasureAll, kMeasureTracks };

  void Press(Workspace& workspace, const TimeAxis& axis, float top);
  void Drag(Workspace& workspace, const TimeAxis& axis, float top);
  void Release(Workspace& workspace, const std::optional<Hover>& hover);

  Gesture gesture_ = Gesture::kPan;
  // The time and the scroll position at the press.
  int64_t anchor_ns_ = 0;
  float anchor_scroll_ = 0;
  bool dragged_ = false;
  bool last_click_selected_ = false;
  std::optional<ImVec2> resting_;
};

}  // namespace tracectl::gui
