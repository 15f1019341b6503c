#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "daemon/analysis/measures/statistics.h"
#include "daemon/model/role.h"
#include "daemon/model/time.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// The workers of one run, side by side, with the same step in the same column. It points into the
// evidence that it was made from.
struct StepTable {
  struct Member {
    const v1::Worker* worker = nullptr;
    std::vector<const v1::WorkerSteps*> evidence;
    // These have one entry per column.
    std::vector<int64_t> starts_ns;
    Series periods_ns;
    Series step_ns;
    Series weights;
  };
  struct Phase {
    std::string name;
    Role role = Role::kNone;
    // Ranks commonly wait in it, so a rank that takes long there may be a victim.
    bool waiting = false;
    // It is the time between two slices, where a rank may do anything.
    bool between = false;
    // Most steps lack it, or it is a pause that most ranks lack.
    bool occasional = false;
    int64_t offset_ns = 0;
    // By member; empty for those that lack the phase.
    std::vector<Series> self_ns;
    std::vector<std::string> track_keys;
  };

  // Lines up the steps that at least two workers have, or in a wide job more than its witnesses.
  // If there are none, it keeps the worker with the most steps alone. Takes only steps that start
  // in `range`, of which each evidence must have one. `evidence` must not be empty.
  static StepTable Align(std::span<const v1::WorkerSteps* const> evidence, TimeRange range = {});

  size_t columns() const { return numbers.size(); }
  size_t undisturbed() const { return std::ranges::count(disturbed, false); }
  // Of step `index` of some evidence; columns() if the table leaves it out.
  size_t ColumnOf(const v1::WorkerSteps& steps, int index) const;
  // `series` without its values in disturbed columns.
  Series Undisturbed(Series series) const;
  // The median member's value in each column.
  Series Typical(Series Member::* series) const;
  // Where a member's step lies, on `track_key` if that is not empty.
  v1::Spot SpotOf(size_t member, size_t column, const std::string& track_key = "") const;

  TimeRange range;
  std::vector<int64_t> numbers;  // The step of each column.
  bool numbered = true;          // If not, the columns are only stretches of a trace.
  // Columns that warming up, or occasional work on any rank, makes unlike the rest.
  std::vector<bool> disturbed;
  std::vector<Member> members;  // In the order of WorkerBefore().
  std::vector<Phase> phases;
  std::map<std::pair<uint32_t, int64_t>, size_t> column_by_round_and_number;
};

// Those of a wide job that tell its whole history; of any other, all.
std::vector<const v1::WorkerSteps*> WitnessesAmong(
    std::span<const v1::WorkerSteps* const> evidence);

bool HasStepIn(const v1::WorkerSteps& steps, TimeRange range);

// The median member's value in each column of a phase.
Series TypicalOf(const StepTable::Phase& phase, size_t columns);

}  // namespace tracectl
