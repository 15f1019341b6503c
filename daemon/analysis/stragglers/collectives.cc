#include "daemon/analysis/stragglers/collectives.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "daemon/analysis/stragglers/delays.h"
#include "daemon/model/time.h"

namespace tracectl {
namespace {

constexpr size_t kStretches = 12;

struct Call {
  int64_t end_ns;
  int64_t dur_ns;
};

// The calls of one process group in one column, by member.
struct GroupCalls {
  bool point_to_point = false;
  std::map<size_t, std::vector<Call>> by_member;

  // If not, some trace began or ended among them, and order says nothing.
  bool SameOnAllMembers() const {
    return std::ranges::all_of(by_member, [&](const auto& member) {
      return member.second.size() == by_member.begin()->second.size();
    });
  }
};

// By column and group.
using CallsByColumn = std::map<std::pair<size_t, std::string>, GroupCalls>;

template <typename ColumnOf>
CallsByColumn SortCalls(const StepTable& steps, size_t columns, ColumnOf column_of) {
  CallsByColumn calls;
  for (size_t member = 0; member < steps.members.size(); ++member) {
    for (const v1::WorkerSteps* evidence : steps.members[member].evidence) {
      for (const v1::WorkerSteps::Group& group : evidence->groups()) {
        for (int i = 0; i < group.durs_ns_size(); ++i) {
          const size_t column = column_of(*evidence, group, i);
          if (column >= columns) continue;
          GroupCalls& of_group = calls[{column, group.name()}];
          of_group.point_to_point = group.point_to_point();
          of_group.by_member[member].push_back({group.ends_ns(i), group.durs_ns(i)});
        }
      }
    }
  }
  return calls;
}

// Replaces the columns of `table` with the stretches that `calls` lie in.
void CutIntoStretches(const CallsByColumn& calls, StepTable* table) {
  table->numbered = false;
  table->numbers.resize(kStretches);
  table->disturbed.assign(kStretches, true);
  std::vector<std::vector<Extent>> extents(table->members.size(), std::vector<Extent>(kStretches));
  for (const auto& [key, group] : calls) {
    for (const auto& [member, own] : group.by_member) {
      table->disturbed[key.first] = false;
      extents[member][key.first].Include(
          {own.front().end_ns - own.front().dur_ns, own.back().end_ns});
    }
  }
  for (size_t index = 0; index < extents.size(); ++index) {
    StepTable::Member& member = table->members[index];
    member.starts_ns.assign(kStretches, 0);
    member.periods_ns.assign(kStretches, kAbsent);
    member.weights.assign(kStretches, 1);
    int64_t reached_ns = kMaxTime;
    for (size_t column = 0; column < kStretches; ++column) {
      table->numbers[column] = column;
      const Extent& extent = extents[index][column];
      if (extent.empty()) continue;
      member.starts_ns[column] =
          std::min(extent.first_ns, std::exchange(reached_ns, extent.last_ns));
      member.periods_ns[column] = extent.last_ns - member.starts_ns[column];
    }
    member.step_ns = member.periods_ns;
  }
}

// Adds each member's time in some calls, less that of the member that came last to each.
void AddWaits(const GroupCalls& group, size_t column, std::vector<Series>* waits_ns) {
  double transfer_ns = 0;
  for (size_t i = 0; !group.point_to_point && i < group.by_member.begin()->second.size(); ++i) {
    int64_t shortest_ns = kMaxTime;
    for (const auto& [member, own] : group.by_member) {
      shortest_ns = std::min(shortest_ns, own[i].dur_ns);
    }
    transfer_ns += shortest_ns;
  }
  for (const auto& [member, own] : group.by_member) {
    double& wait_ns = (*waits_ns)[member][column];
    wait_ns = (IsPresent(wait_ns) ? wait_ns : 0) - transfer_ns;
    for (const Call& call : own) wait_ns += call.dur_ns;
  }
}

StepTable::Phase MeasureLateness(const CallsByColumn& calls, StepTable* table) {
  const size_t members = table->members.size();
  StepTable::Phase phase{.self_ns = std::vector(members, Series(table->columns(), kAbsent)),
                         .track_keys = std::vector<std::string>(members)};
  for (const auto& [key, group] : calls) {
    if (group.point_to_point || group.SameOnAllMembers()) {
      AddWaits(group, key.first, &phase.self_ns);
    } else {
      table->disturbed[key.first] = true;
    }
  }
  for (Series& series : phase.self_ns) {
    for (double& value : series) value = -value;
  }
  const Series typical = TypicalOf(phase, table->columns());
  for (Series& series : phase.self_ns) {
    for (size_t column = 0; column < series.size(); ++column) series[column] -= typical[column];
  }
  return phase;
}

std::vector<std::optional<int64_t>> MeasureClockOffsets(const CallsByColumn& calls,
                                                        size_t members) {
  std::map<std::pair<size_t, size_t>, Series> leads_ns;  // Of the second member over the first.
  for (const auto& [key, group] : calls) {
    if (group.point_to_point || !group.SameOnAllMembers()) continue;
    const auto& [first, reference] = *group.by_member.begin();
    for (const auto& [member, own] : group.by_member) {
      for (size_t i = 0; member != first && i < own.size(); ++i) {
        leads_ns[{first, member}].push_back(own[i].end_ns - reference[i].end_ns);
      }
    }
  }
  std::vector<std::optional<int64_t>> offsets_ns(members);
  if (!leads_ns.empty()) offsets_ns[leads_ns.begin()->first.first] = 0;
  for (bool spreading = true; std::exchange(spreading, false);) {
    for (const auto& [pair, leads] : leads_ns) {
      std::optional<int64_t>& first = offsets_ns[pair.first];
      std::optional<int64_t>& second = offsets_ns[pair.second];
      if (first.has_value() == second.has_value()) continue;
      const int64_t lead_ns = std::llround(Median(leads));
      first ? second = *first + lead_ns : first = *second - lead_ns;
      spreading = true;
    }
  }
  return offsets_ns;
}

std::optional<MatchedCollectives> Compare(const CallsByColumn& calls, StepTable table) {
  const auto shared = [](const auto& entry) { return entry.second.by_member.size() > 1; };
  if (std::ranges::none_of(calls, shared)) return std::nullopt;
  table.phases.push_back(MeasureLateness(calls, &table));
  auto offsets_ns = MeasureClockOffsets(calls, table.members.size());
  return MatchedCollectives{std::move(table), std::move(offsets_ns)};
}

// Where the traces hold unequally many calls, only their sums can be compared.
void UnmatchUnequalGroups(CallsByColumn* calls) {
  std::set<std::string> unequal;
  for (const auto& [key, group] : *calls) {
    if (!group.SameOnAllMembers()) unequal.insert(key.second);
  }
  for (auto& [key, group] : *calls) group.point_to_point |= unequal.contains(key.second);
}

}  // namespace

std::optional<MatchedCollectives> MatchCollectives(const StepTable& steps) {
  StepTable table{.numbers = steps.numbers, .disturbed = steps.disturbed, .members = steps.members};
  const auto step_of = [&](const auto& evidence, const auto& group, int i) {
    return steps.ColumnOf(evidence, group.step_indexes(i));
  };
  std::optional<MatchedCollectives> by_step =
      Compare(SortCalls(steps, steps.columns(), step_of), table);
  if (!by_step || by_step->lateness.undisturbed() >= kLeastSlowSteps) return by_step;

  CallsByColumn calls = SortCalls(steps, kStretches, [](const auto&, const auto& group, int i) {
    return i * kStretches / group.durs_ns_size();
  });
  UnmatchUnequalGroups(&calls);
  CutIntoStretches(calls, &table);
  return Compare(calls, std::move(table));
}

}  // namespace tracectl
