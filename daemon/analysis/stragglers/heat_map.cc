#include "daemon/analysis/stragglers/heat_map.h"

#include <algorithm>
#include <vector>

namespace tracectl {
namespace {

constexpr size_t kMostHeatColumns = 256;

struct Heat {
  double delay_ns = -1;
  size_t phase = 0;
};

std::vector<Heat> HeatOf(const StepTable& table, const Delays& delays, size_t member) {
  const Series& periods_ns = table.members[member].periods_ns;
  const double usual_ns = UsualLevel(periods_ns);
  std::vector<Heat> heat(table.columns());
  for (size_t column = 0; column < heat.size(); ++column) {
    if (!IsPresent(periods_ns[column])) continue;
    heat[column].delay_ns =
        table.members.size() == 1 ? std::max(0.0, periods_ns[column] - usual_ns) : 0;
    heat[column].phase = table.phases.size();
  }
  for (size_t phase = 0; phase < table.phases.size(); ++phase) {
    const auto blamed = [&](const Delay& found) {
      return found.member == member && found.phase == phase;
    };
    if (table.phases[phase].occasional ||
        (table.phases[phase].waiting && std::ranges::none_of(delays.found, blamed))) {
      continue;
    }
    const Series& excess_ns = delays.excess[phase].members[member].excess_ns;
    for (size_t column = 0; column < excess_ns.size(); ++column) {
      if (excess_ns[column] > heat[column].delay_ns) heat[column] = {excess_ns[column], phase};
    }
  }
  return heat;
}

}  // namespace

v1::HeatMap MakeHeatMap(const StepTable& table, const Delays& delays) {
  v1::HeatMap map;
  if (table.columns() == 0) return map;
  const size_t width = (table.columns() + kMostHeatColumns - 1) / kMostHeatColumns;
  for (size_t first = 0; first < table.columns(); first += width) {
    map.add_steps(table.numbers[first]);
  }
  for (const StepTable::Phase& phase : table.phases) map.add_phases(phase.name);
  map.add_phases("");
  map.set_step_ns(std::fmax(0, UsualLevel(table.Typical(&StepTable::Member::periods_ns))));

  for (size_t member = 0; member < table.members.size(); ++member) {
    v1::HeatMap::Line& line = *map.add_lines();
    *line.mutable_worker() = *table.members[member].worker;
    line.set_track_key(table.SpotOf(member, 0).track_key());
    const std::vector<Heat> heat = HeatOf(table, delays, member);
    for (size_t first = 0; first < heat.size(); first += width) {
      const auto worst = std::ranges::max_element(
          heat.begin() + first, heat.begin() + std::min(heat.size(), first + width), {},
          &Heat::delay_ns);
      const v1::Spot spot = table.SpotOf(member, worst - heat.begin());
      line.add_steps(table.numbers[worst - heat.begin()]);
      line.add_delays_ns(worst->delay_ns);
      line.add_phase_indexes(worst->phase);
      line.add_starts_ns(spot.start_ns());
      line.add_durs_ns(spot.dur_ns());
    }
  }
  return map;
}

}  // namespace tracectl
