#include "daemon/analysis/stragglers/look_back.h"

#include <algorithm>
#include <set>

#include "daemon/analysis/measures/wide_jobs.h"
#include "daemon/analysis/stragglers/report.h"
#include "present/wording/findings.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

absl::StatusOr<v1::StragglerReport> JudgeAgain(const v1::Filter& filter, const std::string& run,
                                               EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = filter;
  wanted.set_phases(true);
  ASSIGN_OR_RETURN(const RosteredEvidence rostered, CollectWithRoster(wanted, collect));
  const auto attempts = rostered.attempts.find(run);
  if (attempts == rostered.attempts.end()) return v1::StragglerReport();
  return ReportStragglers(rostered.evidence, attempts->second, /*heat_map=*/false)
      .value_or(v1::StragglerReport());
}

absl::Status ExplainSlowdown(v1::Filter filter, EvidenceSource collect,
                             v1::StragglerReport* report) {
  const v1::Slowdown& slowdown = report->slowdown();
  constexpr double kLongestNs = 1e18;
  const double slow_ns = std::min(kLongestNs, 0.5 * kLeastRecentSteps * slowdown.spot().dur_ns());
  filter.mutable_range()->mutable_end()->set_unix_ns(
      SaturatingAdd(slowdown.spot().start_ns(), static_cast<int64_t>(slow_ns)));
  ASSIGN_OR_RETURN(const v1::StragglerReport then, JudgeAgain(filter, report->run(), collect));
  for (const v1::Straggler& row : then.stragglers()) {
    if (row.attempts_ago() == 0) *report->add_stragglers() = row;
  }
  if (report->stragglers().empty()) return absl::OkStatus();
  report->set_verdict(v1::StragglerReport::VERDICT_FOUND);
  report->mutable_compared()->clear_obstacle();
  return absl::OkStatus();
}

// Each suspect is compared with its neighbours, which are likely to have the same work.
absl::Status FollowSuspects(v1::Filter filter, EvidenceSource collect,
                            v1::StragglerReport* report) {
  constexpr int32_t kNeighbours = 4;
  constexpr int64_t kStepsOfDoubt = 4;
  std::set<int32_t> ranks;
  for (const v1::Straggler& row : report->stragglers()) {
    if (!row.worker().has_rank() || row.has_peer() || row.from_collectives() ||
        row.since_step() - kStepsOfDoubt > report->compared().first_step() ||
        ranks.size() + 2 * kNeighbours >= kMostWorkersReadWhole) {
      continue;
    }
    const int32_t rank = std::clamp(row.worker().rank(), kNeighbours, INT32_MAX - kNeighbours - 1);
    for (int32_t near = rank - kNeighbours; near <= rank + kNeighbours; ++near) ranks.insert(near);
  }
  if (ranks.empty()) return absl::OkStatus();
  filter.mutable_ranks()->Assign(ranks.begin(), ranks.end());
  ASSIGN_OR_RETURN(const v1::StragglerReport whole, JudgeAgain(filter, report->run(), collect));
  for (v1::Straggler& row : *report->mutable_stragglers()) {
    for (const v1::Straggler& longer : whole.stragglers()) {
      if (longer.worker().key() != row.worker().key() || longer.phase() != row.phase() ||
          longer.attempts_ago() != row.attempts_ago()) {
        continue;
      }
      const v1::Worker worker = row.worker();  // Other ranks may have told its host.
      *(row = longer).mutable_worker() = worker;
      report->mutable_compared()->set_first_step(
          std::min(report->compared().first_step(), whole.compared().first_step()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status LookBack(const v1::Filter& filter, const v1::Evidence& evidence,
                      EvidenceSource collect, v1::StragglerReport* report) {
  // The witnesses have more steps than the rest only if some were left out.
  uint64_t most_recent = 0;
  uint64_t most_whole = 0;
  int64_t all_seen_ns = kMinTime;
  for (const v1::WorkerSteps& steps : evidence.steps()) {
    if (steps.worker().run() != report->run() || !steps.from_log()) continue;
    uint64_t& most = steps.recent_only() ? most_recent : most_whole;
    most = std::max(most, steps.total_steps());
    if (steps.recent_only()) all_seen_ns = std::max(all_seen_ns, steps.starts_ns(0));
  }
  if (most_recent == 0 || most_whole == most_recent) return absl::OkStatus();
  // By time, since the steps' numbers may have started again.
  if (report->stragglers().empty() && report->has_slowdown() &&
      report->slowdown().spot().start_ns() < all_seen_ns) {
    RETURN_IF_ERROR(ExplainSlowdown(filter, collect, report));
  }
  RETURN_IF_ERROR(FollowSuspects(filter, collect, report));
  AddWording(report);
  return absl::OkStatus();
}

}  // namespace tracectl
