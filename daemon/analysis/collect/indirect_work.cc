#include "daemon/analysis/collect/indirect_work.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "daemon/analysis/collect/events.h"
#include "daemon/query/events/threads.h"

namespace tracectl {
namespace {

struct BackwardOperator {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  int64_t work_ns = 0;
};

void MergeLaunches(std::span<const Launch> more, std::vector<Launch>* launches) {
  const auto added = launches->insert(launches->end(), more.begin(), more.end());
  std::ranges::inplace_merge(*launches, added, {}, &Launch::start_ns);
}

// Those of a thread that overlap `range`, by start, and as yet with no work.
std::vector<BackwardOperator> FindBackwardOperators(SourceTrack thread, TimeRange range) {
  std::vector<BackwardOperator> operators;
  const auto is_backward = [](Label label) { return label.role == Role::kBackward; };
  for (const FoundEvent& slice : FindEvents({&thread, 1}, range, is_backward)) {
    operators.push_back({slice.row.start_ns, EndOf(slice)});
  }
  return operators;
}

void AddLaunchedWork(std::span<const Launch> launches, std::span<BackwardOperator> operators) {
  auto first = launches.begin();
  for (BackwardOperator& backward : operators) {
    while (first != launches.end() && first->start_ns < backward.start_ns) ++first;
    for (auto own = first; own != launches.end() && own->start_ns < backward.end_ns; ++own) {
      backward.work_ns = SaturatingAdd(backward.work_ns, own->work_ns);
    }
  }
}

// By track, the backward operators that `flows` may lead to, which can lie past their range.
std::map<uint32_t, std::vector<BackwardOperator>> FindLinkedOperators(
    const Source& source, std::span<const ThreadUse> uses, TimeRange range, const CpuFlows& flows) {
  std::map<uint32_t, std::vector<BackwardOperator>> by_track;
  TimeRange linked{range.begin_ns, range.begin_ns};
  for (const Link& link : flows.links) {
    if (!uses[link.from_track].has_modules || !uses[link.to_track].runs_backward) continue;
    by_track.try_emplace(link.to_track);
    linked.end_ns = std::max(linked.end_ns, SaturatingAdd(link.to_ns, 1));
  }
  TimeRange later{range.end_ns, range.end_ns};
  for (auto& [track, operators] : by_track) {
    operators = FindBackwardOperators({&source, track}, linked);
    AddLaunchedWork(flows.launches[track], operators);
    for (const BackwardOperator& own : operators) later.end_ns = std::max(later.end_ns, own.end_ns);
  }
  if (later.end_ns > later.begin_ns) {
    const CpuFlows more = FindCpuFlows(source, later);
    for (auto& [track, operators] : by_track) AddLaunchedWork(more.launches[track], operators);
  }
  return by_track;
}

}  // namespace

int64_t IndirectWork::LaunchedDuring(TimeRange slice, Role role) const {
  return SaturatingAdd(WorkLaunchedIn(backward_launches, slice),
                       role == Role::kStep ? WorkLaunchedIn(other_launches, slice) : 0);
}

int64_t IndirectWork::LaunchedAfter(TimeRange slice) const {
  int64_t work_ns = 0;
  for (auto forward = std::ranges::lower_bound(forwards, slice.begin_ns, {}, &Forward::start_ns);
       forward != forwards.end() && forward->start_ns < slice.end_ns; ++forward) {
    if (forward->backward_start_ns < slice.end_ns) continue;
    work_ns = SaturatingAdd(work_ns, forward->work_ns);
  }
  return work_ns;
}

int64_t IndirectWork::NextBackwardLaunch(int64_t time_ns) const {
  const auto next = std::ranges::lower_bound(backward_launches, time_ns, {}, &Launch::start_ns);
  return next == backward_launches.end() ? kMaxTime : next->start_ns;
}

std::vector<IndirectWork> IndirectWorkByTrack(const Source& source, TimeRange range,
                                              const CpuFlows& flows) {
  std::vector<IndirectWork> by_track(flows.launches.size());
  if (std::ranges::all_of(flows.launches, &std::vector<Launch>::empty) && flows.links.empty()) {
    return by_track;
  }
  const std::vector<ThreadUse> uses = FindThreadUses(source);
  for (uint32_t track = 0; track < uses.size(); ++track) {
    if (!uses[track].works_for) continue;
    IndirectWork& main = by_track[*uses[track].works_for];
    MergeLaunches(flows.launches[track],
                  uses[track].runs_backward ? &main.backward_launches : &main.other_launches);
  }
  auto operators = FindLinkedOperators(source, uses, range, flows);
  for (const Link& link : flows.links) {
    const auto thread = operators.find(link.to_track);
    if (thread == operators.end()) continue;
    const auto next =
        std::ranges::upper_bound(thread->second, link.to_ns, {}, &BackwardOperator::start_ns);
    if (next == thread->second.begin() || next[-1].end_ns <= link.to_ns) continue;
    // Taking the work counts it once, however many flows lead to the operator.
    by_track[link.from_track].forwards.push_back(
        {link.from_ns, next[-1].start_ns, std::exchange(next[-1].work_ns, 0)});
  }
  return by_track;
}

}  // namespace tracectl
