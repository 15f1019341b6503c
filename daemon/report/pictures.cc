#include "daemon/report/pictures.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// Beyond this, differences would overflow.
constexpr double kLargestOnAxis = 1e300;

// The least of 1, 2, 5, 10, 20 ... that is at least `step`.
double RoundStepAbove(double step) {
  const double unit = std::pow(10, std::floor(std::log10(step)));
  for (const double factor : {1, 2, 5}) {
    if (unit * factor >= step) return unit * factor;
  }
  return unit * 10;
}

int DecimalsOfStep(double step) {
  return static_cast<int>(std::clamp(std::ceil(-std::log10(step) - 1e-9), 0.0, 9.0));
}

}  // namespace

Axis Axis::Exactly(double least, double most, double least_step, const Format& format) {
  constexpr int kMostTicks = 9;
  Axis axis;
  axis.least_ = least;
  axis.most_ = most > least ? most : least + least_step;
  const double step = RoundStepAbove(std::max(least_step, (most - least) / (kMostTicks - 1)));
  for (int i = 0; i < kMostTicks; ++i) {
    const double value = (std::ceil(least / step - 1e-9) + i) * step;
    if (value > axis.most_ + step * 1e-9) break;
    axis.ticks_.push_back({axis.PlaceOf(value), format(value, step)});
  }
  return axis;
}

Axis Axis::Around(double least, double most, const Format& format) {
  constexpr double kRatioForLogarithms = 50;
  least = std::clamp(least, -kLargestOnAxis, kLargestOnAxis);
  most = std::clamp(most, -kLargestOnAxis, kLargestOnAxis);
  if (least > 0 && most / least > kRatioForLogarithms) {
    Axis axis = Exactly(std::floor(std::log10(least)), std::ceil(std::log10(most)), 1,
                        [&](double power, double /*step*/) {
                          return format(std::pow(10, power), std::pow(10, power));
                        });
    axis.logarithmic_ = true;
    return axis;
  }
  // Noise stays flat.
  const double margin = std::max(0.0, std::abs(most) / 4 - (most - least)) / 2;
  const double step = RoundStepAbove(std::max((most - least + 2 * margin) / 5, 1e-300));
  if (least == 0 && most == 0) return Exactly(0, 1, 1, format);
  return Exactly(std::floor((least - margin) / step) * step,
                 std::ceil((most + margin) / step) * step, step, format);
}

double Axis::PlaceOf(double value) const {
  const double scaled = logarithmic_ ? std::log10(value) : value;
  return most_ > least_ ? std::clamp((scaled - least_) / (most_ - least_), 0.0, 1.0) : 0;
}

std::string FormatTimeTick(double time_ns, double step_ns) {
  const int decimals = DecimalsOfStep(step_ns / 1e9);
  if (time_ns == 0) return "0";
  if (std::abs(time_ns) >= 1e9) {
    return FormatOffset(std::llround(std::clamp(time_ns, -9e18, 9e18)), decimals);
  }
  return step_ns >= 1e5 || std::abs(time_ns) >= 1e6
             ? absl::StrFormat("%.*fms", DecimalsOfStep(step_ns / 1e6), time_ns / 1e6)
             : absl::StrFormat("%.*fus", DecimalsOfStep(step_ns / 1e3), time_ns / 1e3);
}

std::string FormatNumberTick(double value, double /*step*/) { return FormatValue(value); }

}  // namespace tracectl
