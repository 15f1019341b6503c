#include "clients/gui/layout/ticks.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "util/text/units.h"
#include "util/time_units.h"

namespace tracectl::gui {
namespace {

struct TickStep {
  int64_t length_ns;
  int divisions;
};

TickStep DecimalStep(int64_t at_least_ns, int64_t unit_ns) {
  while (unit_ns * 5 < at_least_ns) unit_ns *= 10;
  if (unit_ns >= at_least_ns) return {unit_ns, 5};
  return unit_ns * 2 >= at_least_ns ? TickStep{unit_ns * 2, 4} : TickStep{unit_ns * 5, 5};
}

TickStep RoundStep(int64_t at_least_ns) {
  if (at_least_ns <= 10 * kSecondNs) return DecimalStep(at_least_ns, 1);
  constexpr struct {
    int seconds;
    int divisions;
  } kClockSteps[] = {{15, 3},   {30, 3},   {60, 4},   {120, 4},   {300, 5},   {600, 5},  {900, 3},
                     {1800, 3}, {3600, 4}, {7200, 4}, {10800, 3}, {21600, 6}, {43200, 4}};
  for (const auto& step : kClockSteps) {
    if (step.seconds * kSecondNs >= at_least_ns) return {step.seconds * kSecondNs, step.divisions};
  }
  return DecimalStep(std::min(at_least_ns, 10'000 * kDayNs), kDayNs);
}

// How many decimals of `unit_ns` it takes to write `time_ns` exactly.
int DecimalsFor(int64_t time_ns, int64_t unit_ns) {
  int decimals = 0;
  for (; time_ns % unit_ns != 0; unit_ns /= 10) ++decimals;
  return decimals;
}

// Writes a multiple of `step_ns` in the unit that suits `largest_ns`.
std::string OffsetLabel(int64_t offset_ns, int64_t step_ns, int64_t largest_ns) {
  if (offset_ns == 0) return "0";
  if (largest_ns >= kSecondNs) return FormatOffset(offset_ns, DecimalsFor(step_ns, kSecondNs));
  const bool milli = largest_ns >= 1'000'000;
  const int64_t unit_ns = milli ? 1'000'000 : 1000;
  const int decimals = DecimalsFor(step_ns, unit_ns);
  const std::string fraction = absl::StrCat(unit_ns + std::abs(offset_ns) % unit_ns);
  return absl::StrCat(offset_ns < 0 ? "-" : "", std::abs(offset_ns) / unit_ns,
                      decimals > 0 ? "." : "", fraction.substr(1, decimals), milli ? "ms" : "us");
}

std::string TickLabel(int64_t time_ns, int64_t step_ns, const TimeSpan& view,
                      const TimeStyle& style) {
  if (!style.zone) {
    const TimeSpan offsets = view.Shifted(-style.origin_ns);
    return OffsetLabel(time_ns - style.origin_ns, step_ns,
                       std::max(std::abs(offsets.begin_ns), std::abs(offsets.end_ns)));
  }
  const std::string text = FormatDateTime(time_ns, DecimalsFor(step_ns, kSecondNs), *style.zone);
  const size_t space = text.find(' ');
  return step_ns >= kDayNs ? text.substr(0, space) : text.substr(space + 1);
}

}  // namespace

std::string TimeStyle::Format(int64_t time_ns) const {
  if (zone) return FormatDateTime(time_ns, DecimalsFor(time_ns, kSecondNs), *zone);
  const int64_t offset_ns =
      AddTime(time_ns, time_ns < kEarliestDateNs ? undated_shift_ns : 0) - origin_ns;
  return OffsetLabel(offset_ns, offset_ns, std::abs(offset_ns));
}

std::vector<Tick> LayOutTicks(const TimeAxis& axis, const TimeStyle& style) {
  const TimeSpan& view = axis.view();
  // Labels grow longer as the view zooms in, so their spacing follows a sample of them.
  const int64_t trial_ns = RoundStep(axis.LengthOf(80)).length_ns;
  const size_t characters = TickLabel(view.end_ns, trial_ns, view, style).size();
  const TickStep step = RoundStep(axis.LengthOf(std::max(80.0F, 7.0F * characters + 24)));
  const int divisions = step.length_ns % step.divisions == 0 ? step.divisions : 1;

  const int64_t zero_ns =
      style.zone ? -style.zone->At(absl::FromUnixNanos(view.begin_ns)).offset * kSecondNs
                 : style.origin_ns;
  const int64_t past_ns = (view.begin_ns - zero_ns) % step.length_ns;
  int64_t time_ns = view.begin_ns - past_ns - (past_ns < 0 ? step.length_ns : 0);
  std::vector<Tick> ticks;
  for (int i = 0; time_ns <= view.end_ns; ++i, time_ns += step.length_ns / divisions) {
    ticks.push_back(
        {time_ns, i % divisions == 0 ? TickLabel(time_ns, step.length_ns, view, style) : ""});
  }
  return ticks;
}

}  // namespace tracectl::gui
