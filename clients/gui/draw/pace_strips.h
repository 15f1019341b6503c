#pragma once

#include <cstddef>
#include <vector>

#include "clients/gui/control/pace_in_view.h"
#include "clients/gui/draw/canvas.h"

namespace tracectl::gui {

// The strips above the ruler: a bar for each step, and a band for each GPU's load. A click on a bar
// shows that step, and one on a band that GPU's streams.
class PaceStrips {
 public:
  // Call it once a frame, before Draw. Returns their height, which is less where `room` is scarce.
  float Arrange(Workspace& workspace, float room);
  void Draw(Canvas& canvas, float top) const;

 private:
  PaceInView pace_;
  // Indexes into its answers.
  std::vector<size_t> step_rows_;
  // Of each row of steps, and of each band.
  float steps_height_ = 0;
  float band_height_ = 0;
};

}  // namespace tracectl::gui
