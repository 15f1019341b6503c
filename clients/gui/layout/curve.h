#pragma once

#include <vector>

#include "clients/gui/layout/boxes.h"
#include "clients/gui/layout/time_axis.h"
#include "clients/gui/state/strip.h"

namespace tracectl::gui {

// A counter holds `sample.last` over the columns of `box`, and spans its other values at the left.
struct CurveStep {
  Box box;
  CounterSample sample;
};

struct Curve {
  // 0 at `low` and 1 at `high`.
  float Height(double value) const;

  // From left to right, with no gaps.
  std::vector<CurveStep> steps;
  // Round numbers around the values in view, so that the scale seldom changes while panning.
  double low = 0;
  double high = 1;
  bool constant = false;
};

Curve LayOutCurve(const LaneContent& lane, const TimeAxis& axis);

}  // namespace tracectl::gui
