#include "daemon/report/pictures.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "util/text/units.h"
#include "util/time_units.h"

namespace tracectl {
namespace {

// Beyond this, differences would overflow.
constexpr double kLargestOnAxis = 1e300;

// The least of 1, 2, 5, 10, 20 ... that is at least `step`.
double RoundStepAbove(double step) {
  const double power = std::pow(10, std::floor(std::log10(step)));
  for (const double factor : {1, 2, 5}) {
    if (power * factor >= step) return power * factor;
  }
  return power * 10;
}

// Long times are round in minutes, hours and days.
double RoundStepAbove(double step, Axis::Unit unit) {
  if (unit == Axis::Unit::kNumber || step <= 10e9) return RoundStepAbove(step);
  for (const double minutes : {0.5, 1., 2., 5., 10., 30., 60., 120., 180., 360., 720.}) {
    if (minutes * kMinuteNs >= step) return minutes * kMinuteNs;
  }
  return RoundStepAbove(std::max(step / kDayNs, 1.0)) * kDayNs;
}

int DecimalsOfStep(double step) {
  return static_cast<int>(std::clamp(std::ceil(-std::log10(step) - 1e-9), 0.0, 9.0));
}

}  // namespace

Axis Axis::Exactly(double least, double most, double least_step, Unit unit) {
  constexpr int kMostTicks = 9;
  Axis axis;
  axis.least_ = least;
  axis.most_ = most > least ? most : least + least_step;
  const double step = RoundStepAbove(std::max(least_step, (most - least) / (kMostTicks - 1)), unit);
  for (int i = 0; i < kMostTicks; ++i) {
    const double value = (std::ceil(least / step - 1e-9) + i) * step;
    if (value > axis.most_ + step * 1e-9) break;
    axis.ticks_.push_back({axis.PlaceOf(value), unit == Unit::kNumber
                                                    ? FormatValue(value)
                                                    : FormatTimeTick(value, step)});
  }
  return axis;
}

Axis Axis::Around(double least, double most, Unit unit) {
  constexpr double kRatioForLogarithms = 50;
  least = std::clamp(least, -kLargestOnAxis, kLargestOnAxis);
  most = std::clamp(most, -kLargestOnAxis, kLargestOnAxis);
  if (least > 0 && most / least > kRatioForLogarithms) {
    Axis axis =
        Exactly(std::floor(std::log10(least)), std::ceil(std::log10(most)), 1, Unit::kNumber);
    for (Tick& tick : axis.ticks_) {
      const double value = std::pow(10, std::round(std::lerp(axis.least_, axis.most_, tick.place)));
      tick.label = unit == Unit::kNumber ? FormatValue(value)
                   : value < 1e9         ? FormatTimeTick(value, value)
                                         : FormatValue(value / 1e9) + "s";
    }
    axis.logarithmic_ = true;
    return axis;
  }
  // Noise stays flat.
  const double margin = std::max(0.0, std::abs(most) / 4 - (most - least)) / 2;
  const double step = RoundStepAbove(std::max((most - least + 2 * margin) / 5, 1e-300), unit);
  if (least == 0 && most == 0) return Exactly(0, 1, 1, unit);
  return Exactly(std::floor((least - margin) / step) * step,
                 std::ceil((most + margin) / step) * step, step, unit);
}

double Axis::PlaceOf(double value) const {
  const double scaled = logarithmic_ ? std::log10(value) : value;
  return most_ > least_ ? std::clamp((scaled - least_) / (most_ - least_), 0.0, 1.0) : 0;
}

std::string FormatTimeTick(double time_ns, double step_ns) {
  const int decimals = DecimalsOfStep(step_ns / 1e9);
  if (time_ns == 0) return "0";
  if (std::abs(time_ns) >= 1e9) {
    const std::string whole =
        FormatOffset(std::llround(std::clamp(time_ns, -9e18, 9e18)), decimals);
    absl::string_view text = whole;
    if (step_ns >= 60e9 && absl::ConsumeSuffix(&text, "00s")) absl::ConsumeSuffix(&text, "00m");
    return std::string(text);
  }
  return step_ns >= 1e5 || std::abs(time_ns) >= 1e6
             ? absl::StrFormat("%.*fms", DecimalsOfStep(step_ns / 1e6), time_ns / 1e6)
             : absl::StrFormat("%.*fus", DecimalsOfStep(step_ns / 1e3), time_ns / 1e3);
}

}  // namespace tracectl
