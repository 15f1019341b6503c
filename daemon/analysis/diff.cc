#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "daemon/analysis/answers.h"
#include "daemon/analysis/measures/statistics.h"
#include "daemon/analysis/measures/tally.h"
#include "present/wording/findings.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// One of the two selections.
struct DiffSide {
  v1::Evidence evidence;
  uint64_t steps = 0;
  double step_ns = 0;
};

absl::StatusOr<DiffSide> CollectSide(const v1::Filter& filter, EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = filter;
  wanted.mutable_tallies();
  wanted.set_steps(true);
  DiffSide side;
  ASSIGN_OR_RETURN(side.evidence, collect(wanted));
  // A trace covers only a few of the steps that its job logged, and holds nearly all the slices.
  const auto& all = side.evidence.steps();
  const bool from_log = std::ranges::all_of(all, &v1::WorkerSteps::from_log);
  Series steps_ns;
  for (const v1::WorkerSteps& steps : all) {
    if (steps.from_log() != from_log) continue;
    side.steps += steps.total_steps();
    steps_ns.insert(steps_ns.end(), steps.step_ns().begin(), steps.step_ns().end());
  }
  if (side.steps > 0) side.step_ns = Median(std::move(steps_ns));
  return side;
}

bool ChoosesSlices(const v1::Filter& filter) {
  return !filter.names().empty() || !filter.categories().empty() || !filter.tracks().empty() ||
         filter.device() != v1::DEVICE_UNSPECIFIED || filter.has_min_dur_ns();
}

// Each total is divided by its side's `divisor` before they are compared.
std::vector<v1::DiffRow> PairRows(const DiffSide& before, const DiffSide& after,
                                  std::pair<int64_t, int64_t> divisors) {
  std::map<TallyKey, v1::DiffRow> by_label;
  for (const auto& [key, sum] : SumByKey(before.evidence)) {
    const v1::StatsRow row = sum.Row();
    v1::DiffRow& pair = by_label[key];
    *pair.mutable_label() = row.label();
    pair.set_count_before(row.count());
    pair.set_total_ns_before(row.total_ns());
    *pair.mutable_spot_before() = row.longest();
  }
  for (const auto& [key, sum] : SumByKey(after.evidence)) {
    const v1::StatsRow row = sum.Row();
    v1::DiffRow& pair = by_label[key];
    *pair.mutable_label() = row.label();
    pair.set_count_after(row.count());
    pair.set_total_ns_after(row.total_ns());
    *pair.mutable_spot_after() = row.longest();
  }
  std::vector<v1::DiffRow> rows;
  for (auto& [key, row] : by_label) {
    row.set_change_ns(row.total_ns_after() / divisors.second -
                      row.total_ns_before() / divisors.first);
    rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const v1::DiffRow& row) { return std::abs(row.change_ns()); });
  return rows;
}

void AddMeasures(const DiffSide& before, const DiffSide& after, bool chosen_slices,
                 std::pair<int64_t, int64_t> divisors, v1::DiffResponse* response) {
  const auto add = [&](const char* name, int64_t before_ns, int64_t after_ns) {
    v1::DiffResponse::Measure& measure = *response->add_measures();
    measure.set_name(name);
    measure.set_before_ns(before_ns);
    measure.set_after_ns(after_ns);
  };
  const TallySum old_sum = SumOfAll(before.evidence);
  const TallySum new_sum = SumOfAll(after.evidence);
  const bool has_steps = !chosen_slices && before.steps > 0 && after.steps > 0;
  if (has_steps) add("step time", before.step_ns, after.step_ns);
  if (old_sum.gpu_work_ns() > 0 && new_sum.gpu_work_ns() > 0) {
    add("GPU work", old_sum.gpu_work_ns() / divisors.first,
        new_sum.gpu_work_ns() / divisors.second);
  }
  if (!has_steps) {
    add("self time", old_sum.Row().self_ns() / divisors.first,
        new_sum.Row().self_ns() / divisors.second);
  }
}

}  // namespace

absl::StatusOr<v1::DiffResponse> AnswerDiff(const v1::DiffRequest& request,
                                            EvidenceSource collect) {
  ASSIGN_OR_RETURN(const DiffSide before, CollectSide(request.before(), collect));
  ASSIGN_OR_RETURN(const DiffSide after, CollectSide(request.after(), collect));
  v1::DiffResponse response;
  response.set_steps_before(before.steps);
  response.set_steps_after(after.steps);
  response.set_per_step(before.steps > 0 && after.steps > 0 && before.steps != after.steps);
  std::pair<int64_t, int64_t> divisors(1, 1);
  if (response.per_step()) divisors = {before.steps, after.steps};

  for (v1::DiffRow& row : PairRows(before, after, divisors)) {
    response.set_appeared(response.appeared() + (row.count_before() == 0));
    response.set_vanished(response.vanished() + (row.count_after() == 0));
    if (!request.has_limit() || std::cmp_less(response.rows_size(), request.limit())) {
      *response.add_rows() = std::move(row);
    }
  }
  AddMeasures(before, after, ChoosesSlices(request.before()), divisors, &response);
  AddWording(&response);
  *response.mutable_gaps() = before.evidence.gaps();
  response.mutable_gaps()->MergeFrom(after.evidence.gaps());
  return response;
}

}  // namespace tracectl
