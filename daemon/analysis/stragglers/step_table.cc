#include "daemon/analysis/stragglers/step_table.h"

#include <algorithm>
#include <functional>

#include "absl/container/flat_hash_map.h"
#include "daemon/analysis/measures/phase_names.h"
#include "daemon/analysis/measures/wide_jobs.h"
#include "daemon/analysis/roster/workers.h"

namespace tracectl {
namespace {

// Evidence is sampled well below these, so they matter only where workers have little in common.
constexpr size_t kMostColumns = 4096;
constexpr size_t kMostPhases = 1024;

std::vector<StepTable::Member> GatherMembers(std::span<const v1::WorkerSteps* const> evidence) {
  std::vector<const v1::WorkerSteps*> sorted(evidence.begin(), evidence.end());
  std::ranges::stable_sort(sorted, WorkerBefore, &v1::WorkerSteps::worker);
  std::vector<StepTable::Member> members;
  for (const v1::WorkerSteps* steps : sorted) {
    if (members.empty() || WorkerBefore(*members.back().worker, steps->worker())) {
      members.push_back({.worker = &steps->worker()});
    }
    members.back().evidence.push_back(steps);
  }
  return members;
}

// Makes a column of each step that `least` members have.
void ChooseColumns(size_t least, StepTable* table) {
  struct Holders {
    size_t count = 0;
    const StepTable::Member* last = nullptr;
  };
  absl::flat_hash_map<std::pair<uint32_t, int64_t>, Holders> holders;
  std::vector<std::pair<uint32_t, int64_t>> shared;
  for (const StepTable::Member& member : table->members) {
    for (const v1::WorkerSteps* steps : member.evidence) {
      for (int i = 0; i < steps->numbers_size(); ++i) {
        if (!table->range.Contains(steps->starts_ns(i))) continue;
        const std::pair key(steps->rounds(i), steps->numbers(i));
        Holders& of_step = holders[key];
        if (std::exchange(of_step.last, &member) != &member && ++of_step.count == least) {
          shared.push_back(key);
        }
      }
    }
  }
  std::ranges::sort(shared);
  for (const auto& key : std::span(shared).last(std::min(shared.size(), kMostColumns))) {
    table->column_by_round_and_number[key] = table->numbers.size();
    table->numbers.push_back(key.second);
  }
}

using PhaseIndexes = absl::flat_hash_map<absl::string_view, size_t>;

StepTable::Phase& FindOrAddPhase(const v1::WorkerSteps::Phase& phase, PhaseIndexes* indexes,
                                 StepTable* table) {
  const bool fits = indexes->size() < kMostPhases || indexes->contains(phase.name());
  const absl::string_view name = fits ? absl::string_view(phase.name()) : kOtherPhases;
  const auto [index, added] = indexes->try_emplace(name, indexes->size());
  if (!added) return table->phases[index->second];
  const Role role = ParseRole(fits ? phase.role() : "").value_or(Role::kNone);
  return table->phases.emplace_back(
      StepTable::Phase{.name = std::string(name),
                       .role = role,
                       .waiting = phase.between() || role == Role::kStep || role == Role::kWait,
                       .between = phase.between(),
                       .offset_ns = phase.offset_ns(),
                       .self_ns = std::vector<Series>(table->members.size()),
                       .track_keys = std::vector<std::string>(table->members.size())});
}

void FillMember(size_t index, PhaseIndexes* indexes, StepTable* table) {
  const size_t columns = table->columns();
  StepTable::Member& member = table->members[index];
  member.starts_ns.resize(columns);
  member.periods_ns = member.step_ns = member.weights = Series(columns, kAbsent);
  for (const v1::WorkerSteps* steps : member.evidence) {
    std::vector<std::pair<int, size_t>> placed;
    for (int i = 0; i < steps->numbers_size(); ++i) {
      const size_t column = table->ColumnOf(*steps, i);
      if (column == columns) continue;
      placed.emplace_back(i, column);
      member.starts_ns[column] = steps->starts_ns(i);
      member.periods_ns[column] = steps->periods_ns(i);
      member.step_ns[column] = steps->step_ns(i);
      member.weights[column] = steps->weights(i);
    }
    for (const v1::WorkerSteps::Phase& given : steps->phases()) {
      StepTable::Phase& phase = FindOrAddPhase(given, indexes, table);
      phase.track_keys[index] = given.track_key();
      Series& self_ns = phase.self_ns[index];
      self_ns.resize(columns, kAbsent);
      for (const auto& [i, column] : placed) {
        if (given.self_ns(i) < 0) continue;
        self_ns[column] = std::fmax(self_ns[column], 0) + given.self_ns(i);
      }
    }
  }
}

// Others wait for occasional work in its own step or in the next.
void MarkOccasionalWork(StepTable* table) {
  const size_t columns = table->columns();
  table->disturbed.assign(columns, false);
  for (StepTable::Phase& phase : table->phases) {
    const Series typical = TypicalOf(phase, columns);
    const size_t steps = std::ranges::count_if(typical, IsPresent);
    const bool pause = phase.role == Role::kPause;
    const size_t lacking = std::ranges::count_if(phase.self_ns, &Series::empty);
    phase.occasional = steps * 2 < columns || (pause && lacking * 2 >= phase.self_ns.size());
    // Passing over nearly every step would hide more than it guards against.
    if (!phase.occasional || phase.between || steps * (pause ? 3 : 8) > columns + 2) continue;
    for (size_t column = 0; column < columns; ++column) {
      if (!IsPresent(typical[column])) continue;
      table->disturbed[column] = table->disturbed[std::min(column + 1, columns - 1)] = true;
    }
  }
}

// Each rank compiles and fills its caches at its own speed.
void MarkWarmUp(StepTable* table) {
  constexpr size_t kMostWarmUpSteps = 3;
  const Series periods_ns = table->Typical(&StepTable::Member::periods_ns);
  const double limit_ns = 2 * Median(periods_ns);
  for (size_t column = 0; column < std::min(kMostWarmUpSteps, table->columns()); ++column) {
    if (periods_ns[column] > limit_ns) table->disturbed[column] = true;
  }
}

template <typename Rows, typename SeriesOf>
Series MedianByColumn(const Rows& rows, SeriesOf series_of, size_t columns) {
  Series medians(columns);
  for (size_t column = 0; column < columns; ++column) {
    Series values;
    values.reserve(rows.size());
    for (const auto& row : rows) {
      const Series& series = std::invoke(series_of, row);
      if (!series.empty()) values.push_back(series[column]);
    }
    medians[column] = Median(std::move(values));
  }
  return medians;
}

}  // namespace

StepTable StepTable::Align(std::span<const v1::WorkerSteps* const> evidence, TimeRange range) {
  StepTable table{.range = range, .members = GatherMembers(evidence)};
  const bool wide = table.members.size() > kMostWorkersReadWhole &&
                    std::ranges::any_of(evidence, &v1::WorkerSteps::recent_only);
  ChooseColumns(wide ? kWitnesses + 1 : 2, &table);
  if (table.columns() == 0) {
    table.members = {std::ranges::max(table.members, {}, [](const Member& member) {
      return member.evidence.front()->numbers_size();
    })};
    ChooseColumns(1, &table);
  }
  PhaseIndexes indexes;
  for (size_t member = 0; member < table.members.size(); ++member) {
    FillMember(member, &indexes, &table);
  }
  MarkOccasionalWork(&table);
  MarkWarmUp(&table);
  return table;
}

size_t StepTable::ColumnOf(const v1::WorkerSteps& steps, int index) const {
  if (!range.Contains(steps.starts_ns(index))) return columns();
  const auto found = column_by_round_and_number.find({steps.rounds(index), steps.numbers(index)});
  return found == column_by_round_and_number.end() ? columns() : found->second;
}

Series StepTable::Undisturbed(Series series) const {
  for (size_t column = 0; column < series.size(); ++column) {
    if (disturbed[column]) series[column] = kAbsent;
  }
  return series;
}

Series StepTable::Typical(Series Member::* series) const {
  return MedianByColumn(members, series, columns());
}

v1::Spot StepTable::SpotOf(size_t member, size_t column, const std::string& track_key) const {
  const Member& of = members[member];
  v1::Spot spot;
  spot.set_track_key(track_key.empty() ? of.evidence.front()->track_key() : track_key);
  spot.set_start_ns(of.starts_ns[column]);
  if (IsPresent(of.periods_ns[column])) spot.set_dur_ns(of.periods_ns[column]);
  return spot;
}

std::vector<const v1::WorkerSteps*> WitnessesAmong(
    std::span<const v1::WorkerSteps* const> evidence) {
  std::vector<const v1::WorkerSteps*> witnesses(evidence.begin(), evidence.end());
  if (!std::ranges::all_of(evidence, &v1::WorkerSteps::recent_only)) {
    std::erase_if(witnesses, std::mem_fn(&v1::WorkerSteps::recent_only));
  }
  return witnesses;
}

bool HasStepIn(const v1::WorkerSteps& steps, TimeRange range) {
  return std::ranges::any_of(steps.starts_ns(), [&](int64_t ns) { return range.Contains(ns); });
}

Series TypicalOf(const StepTable::Phase& phase, size_t columns) {
  return MedianByColumn(phase.self_ns, std::identity(), columns);
}

}  // namespace tracectl
