#include "daemon/analysis/collective_waits.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace tracectl {
namespace {

using CallsByMember =
    std::map<std::pair<std::string_view, std::string_view>, std::vector<CollectiveCall>>;

// The index of the attempt that a call is of, in its run.
size_t AttemptOf(const std::vector<Attempt>& attempts, const CollectiveCall& call) {
  return std::ranges::find_if(attempts,
                              [&](const Attempt& attempt) {
                                return attempt.Has(call.of->worker()) &&
                                       attempt.range.Contains(call.of->starts_ns(call.index));
                              }) -
         attempts.begin();
}

void MatchCalls(CallsByMember* members) {
  const size_t count = members->begin()->second.size();
  const auto has_count = [&](const auto& member) { return member.second.size() == count; };
  if (members->size() < 2 || !std::ranges::all_of(*members, has_count)) return;
  for (auto& [member, calls] : *members) {
    std::ranges::stable_sort(calls, {}, [](auto& call) { return call.of->starts_ns(call.index); });
  }
  for (size_t i = 0; i < count; ++i) {
    const CollectiveCall last = std::ranges::min_element(*members, {}, [&](const auto& member) {
                                  return member.second[i].dur_ns();
                                })->second[i];
    for (auto& [member, calls] : *members) {
      calls[i].wait_ns = calls[i].dur_ns() - last.dur_ns();
      calls[i].last = &last.of->worker();
    }
  }
}

}  // namespace

v1::Spot CollectiveCall::spot() const {
  v1::Spot spot;
  spot.set_track_key(kind().track_key());
  spot.set_start_ns(of->starts_ns(index));
  spot.set_dur_ns(dur_ns());
  return spot;
}

void ForEachCollectiveCall(const RosteredEvidence& rostered,
                           absl::FunctionRef<void(const CollectiveCall&)> visit) {
  // Run, attempt, step, group, its members, operation.
  using Sequence = std::tuple<std::string_view, size_t, int64_t, std::string_view, std::string_view,
                              std::string_view>;
  std::map<Sequence, CallsByMember> all;
  for (const v1::WorkerCollectives& of : rostered.evidence.collectives()) {
    const v1::Worker& worker = of.worker();
    const auto attempts = rostered.attempts.find(worker.run());
    for (int i = 0; i < of.durs_ns_size(); ++i) {
      const CollectiveCall call{&of, i};
      const v1::WorkerCollectives::Kind& kind = call.kind();
      if (kind.point_to_point() || attempts == rostered.attempts.end()) {
        visit(call);
        continue;
      }
      const Sequence sequence{worker.run(),   AttemptOf(attempts->second, call),
                              of.steps(i),    kind.group(),
                              kind.members(), kind.op()};
      all[sequence][{worker.name(), of.gpu()}].push_back(call);
    }
  }
  for (auto& [sequence, members] : all) {
    MatchCalls(&members);
    for (const auto& [member, calls] : members) std::ranges::for_each(calls, visit);
  }
}

}  // namespace tracectl
