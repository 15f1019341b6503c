#include "daemon/analysis/samples/sampled_job.h"

#include <algorithm>
#include <functional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/measures/sample_times.h"
#include "daemon/analysis/roster/workers.h"
#include "present/wording/findings.h"
#include "present/wording/stack_text.h"

namespace tracectl {
namespace {

using v1::WorkerSamples;

void KeepIfAny(std::vector<const WorkerSamples*>* all, const auto& wanted) {
  if (std::ranges::any_of(*all, wanted)) std::erase_if(*all, std::not_fn(wanted));
}

// A rank that hung and was then ended stays where it hung.
SampledJob::Member DescribeMember(const WorkerSamples& samples, int64_t behind_ns) {
  const v1::Position& position = samples.position();
  if (position.ending().empty()) {
    if (behind_ns > 2 * kStandsStillNs)
      return {&samples, v1::Position::ACTIVITY_UNHEARD, behind_ns};
  } else if (position.ending() == "exit" || position.still_ns() < kStandsStillNs) {
    return {&samples, v1::Position::ACTIVITY_ENDED, behind_ns};
  }
  return {&samples, position.activity(), position.still_ns()};
}

}  // namespace

v1::Position SampledJob::Member::position() const {
  v1::Position position = samples->position();
  position.set_activity(activity);
  position.set_still_ns(still_ns);
  return position;
}

SampledJob SampledJob::Of(const v1::Evidence& evidence, const Attempt& attempt) {
  std::vector<const WorkerSamples*> all = attempt.Select(evidence.samples());
  std::erase_if(all, [](auto* own) { return own->position().ending() == "detached"; });
  KeepIfAny(&all, [](auto* own) { return own->worker().has_rank(); });
  if (all.empty()) return {};
  std::ranges::sort(all, WorkerBefore, &WorkerSamples::worker);
  const int64_t heard_ns = std::ranges::max(all, {}, &WorkerSamples::heard_ns)->heard_ns();
  SampledJob job{.dumps = attempt.Select(evidence.dumps()),
                 .age_ns = std::ranges::min(all, {}, &WorkerSamples::age_ns)->age_ns()};
  // Hosts' clocks may differ, and so may the times at which files were copied, but hardly both.
  const auto behind_ns = [&](const WorkerSamples* own) {
    return std::min(SaturatingAdd(heard_ns, -own->heard_ns()), own->age_ns() - job.age_ns);
  };
  if (!all.front()->worker().has_rank()) {
    KeepIfAny(&all, [&](auto* own) { return behind_ns(own) <= kStandsStillNs; });
    KeepIfAny(&all, [](auto* own) { return own->position().has_step(); });
  }
  absl::flat_hash_set<int32_t> ranks;
  for (const WorkerSamples* own : all) {
    job.members.push_back(DescribeMember(*own, behind_ns(own)));
    ranks.insert(own->worker().rank());
  }
  for (int32_t rank = 0; all.front()->worker().has_rank() && rank < all.front()->world_size();
       ++rank) {
    if (!ranks.contains(rank)) job.missing_ranks.push_back(rank);
  }
  return job;
}

std::optional<int64_t> SampledJob::LastStep() const {
  std::optional<int64_t> last;
  for (const Member& member : members) {
    const v1::Position& position = member.samples->position();
    if (position.has_step()) last = std::max(last.value_or(0), position.step());
  }
  return last;
}

std::vector<MemberGroup> GroupByStack(const MemberGroup& members) {
  std::vector<MemberGroup> groups;
  absl::flat_hash_map<std::string, size_t> indexes;
  for (const SampledJob::Member* member : members) {
    const v1::Position& position = member->samples->position();
    std::string key = absl::StrCat(member->activity, position.exception());
    for (const std::string& frame : position.stack())
      absl::StrAppend(&key, "\n", ShortFrame(frame));
    const auto [entry, is_new] = indexes.try_emplace(std::move(key), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(member);
  }
  std::ranges::stable_sort(groups, {}, [](const MemberGroup& group) {
    return std::tuple(group.size(), group.front()->activity == v1::Position::ACTIVITY_WAITING);
  });
  return groups;
}

v1::Position PositionOf(const MemberGroup& group) {
  v1::Position position = group.front()->position();
  position.set_still_ns(std::ranges::min(group, {}, &SampledJob::Member::still_ns)->still_ns);
  return position;
}

v1::StacksReport ReportStacks(const v1::Evidence& evidence, std::span<const Attempt> attempts) {
  v1::StacksReport report;
  for (const Attempt& attempt : attempts) {
    if (!attempt.current && !report.groups().empty()) continue;
    const SampledJob job = SampledJob::Of(evidence, attempt);
    MemberGroup all;
    for (const SampledJob::Member& member : job.members) all.push_back(&member);
    for (const MemberGroup& members : GroupByStack(all)) {
      v1::StackGroup& group = *report.add_groups();
      for (const SampledJob::Member* member : members) *group.add_workers() = member->worker();
      *group.mutable_position() = PositionOf(members);
      report.set_run(group.workers(0).run());
    }
    report.mutable_missing_ranks()->Add(job.missing_ranks.begin(), job.missing_ranks.end());
  }
  AddWording(&report);
  return report;
}

}  // namespace tracectl
