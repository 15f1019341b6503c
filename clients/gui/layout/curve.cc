#include "clients/gui/layout/curve.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tracectl::gui {
namespace {

void AppendStep(const CurveStep& step, std::vector<CurveStep>* steps) {
  // Of the samples left of the view, only the last shows.
  if (step.box.left < 0) steps->clear();
  if (steps->empty() || steps->back().box.left < step.box.left) {
    if (!steps->empty()) steps->back().box.right = step.box.left;
    steps->push_back(step);
    return;
  }
  CurveStep& last = steps->back();
  last.box.item = step.box.item;
  last.box.count += step.box.count;
  last.sample = {.last = step.sample.last,
                 .min = std::min(last.sample.min, step.sample.min),
                 .max = std::max(last.sample.max, step.sample.max)};
}

void ChooseScale(Curve* curve) {
  double min = curve->steps.front().sample.last;
  double max = min;
  for (const CurveStep& step : curve->steps) {
    min = std::min(min, step.sample.min);
    max = std::max(max, step.sample.max);
  }
  curve->constant = min == max;
  if (curve->constant) {
    curve->low = std::min(min, 0.0);
    curve->high = min == 0 ? 1 : std::max(max, 0.0);
    return;
  }
  // A few bytes in a gigabyte must not look like a cliff.
  const double lack = std::max(std::abs(min), std::abs(max)) / 400 - (max / 2 - min / 2);
  if (lack > 0) {
    min -= lack;
    max += lack;
  }
  const double unit = std::pow(10, std::floor(std::log10(max / 4 - min / 4)));
  curve->low = std::floor(min / unit) * unit;
  curve->high = std::ceil(max / unit) * unit;
}

}  // namespace

float Curve::Height(double value) const {
  // Halved, because the difference of two finite values can overflow.
  const double height = (value / 2 - low / 2) / (high / 2 - low / 2);
  return std::isfinite(height) ? static_cast<float>(std::clamp(height, 0.0, 1.0)) : 0;
}

Curve LayOutCurve(const LaneContent& lane, const TimeAxis& axis) {
  Curve curve;
  const int end = axis.Column(lane.end_ns);
  for (const StripPart& part : lane.parts) {
    for (const Item& item : part.items) {
      if (!curve.steps.empty() && item.start_ns <= curve.steps.back().box.item->start_ns) continue;
      const int left = axis.Column(lane.OnAxis(item.start_ns));
      if (left >= axis.columns()) break;
      AppendStep({.box = {.left = left,
                          .right = std::max(end, left + 1),
                          .count = item.count,
                          .item = &item,
                          .name = &(*part.strip->names)[item.name],
                          .node = lane.node},
                  .sample = part.strip->samples[&item - part.strip->items.data()]},
                 &curve.steps);
    }
  }
  if (!curve.steps.empty() && curve.steps.back().box.right <= 0) curve.steps.clear();
  if (!curve.steps.empty()) ChooseScale(&curve);
  return curve;
}

}  // namespace tracectl::gui
