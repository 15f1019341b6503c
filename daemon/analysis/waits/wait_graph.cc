#include "daemon/analysis/waits/wait_graph.h"

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace tracectl {
namespace {

using v1::NcclStatus;
using RankStatus = std::pair<int32_t, const NcclStatus*>;

std::vector<int32_t> MembersOf(const NcclStatus& status) {
  std::vector<int32_t> members;
  for (const absl::string_view word : absl::StrSplit(status.members(), absl::ByAnyChar("[], "))) {
    if (int32_t rank = 0; absl::SimpleAtoi(word, &rank)) members.push_back(rank);
  }
  return members;
}

struct Group {
  std::map<int32_t, const NcclStatus*> ranks;
  int64_t completed = -1;  // By the rank that is furthest.
  // Those that wait in the collective after that, and in nothing older.
  std::vector<RankStatus> waiters;
};

class WaitGraph {
 public:
  explicit WaitGraph(const ProgressByRank& ranks) : ranks_(ranks) {
    for (const auto& [rank, statuses] : ranks) {
      for (const NcclStatus* status : statuses) {
        Group& group = groups_[status->group()];
        group.ranks[rank] = status;
        group.completed = std::max(group.completed, status->last_completed());
      }
    }
    for (const auto& [rank, statuses] : ranks) AddWaits(rank, statuses);
  }

  std::optional<HoldUp> Judge() const {
    for (const auto find :
         {&WaitGraph::FindMismatch, &WaitGraph::FindBehind, &WaitGraph::FindMissing,
          &WaitGraph::FindLaggards, &WaitGraph::FindDeadlock}) {
      if (std::optional<HoldUp> found = (this->*find)()) return found;
    }
    return std::nullopt;
  }

 private:
  // A rank waits in its oldest unfinished call, behind which the others only queue. If a peer has
  // completed that one, it waits for nobody: its own GPU has stopped.
  void AddWaits(int32_t rank, std::span<const NcclStatus* const> statuses) {
    int64_t oldest_ns = INT64_MAX;
    for (const NcclStatus* status : statuses) {
      if (IsUnfinished(*status)) oldest_ns = std::min(oldest_ns, status->since_ns());
    }
    for (const NcclStatus* status : statuses) {
      if (!IsUnfinished(*status) || status->since_ns() > oldest_ns) continue;
      Group& group = groups_[status->group()];
      if (status->has_peer()) {
        exchanges_.emplace_back(rank, status);
      } else if (status->last_completed() == group.completed) {
        group.waiters.emplace_back(rank, status);
      } else {
        continue;
      }
      waiting_.insert(rank);
    }
  }

  // The members that have not come to the collective in which others wait.
  static std::vector<int32_t> Absentees(const Group& group) {
    std::vector<int32_t> members = MembersOf(*group.waiters.front().second);
    if (members.empty()) {
      for (const auto& [rank, status] : group.ranks) members.push_back(rank);
    }
    std::erase_if(members, [&](int32_t rank) {
      const auto own = group.ranks.find(rank);
      return own != group.ranks.end() && own->second->last_completed() == group.completed &&
             own->second->last_enqueued() > group.completed;
    });
    return members;
  }

  // Calls `visit(waiter, rank)` for each rank that another waits for.
  void ForEachWait(const auto& visit) const {
    for (const auto& [name, group] : groups_) {
      if (group.waiters.empty()) continue;
      for (const int32_t rank : Absentees(group)) visit(group.waiters.front(), rank);
    }
    for (const RankStatus& exchange : exchanges_) {
      const std::vector<int32_t> members = MembersOf(*exchange.second);
      const size_t peer = exchange.second->peer();
      if (peer < members.size()) visit(exchange, members[peer]);
    }
  }

  // Unset if none that is waited for is `guilty`, or if most ranks would be.
  std::optional<HoldUp> Blame(HoldUp::Kind kind, const auto& guilty) const {
    HoldUp found{.kind = kind};
    ForEachWait([&](const RankStatus& waiter, int32_t rank) {
      if (guilty(rank)) found.culprits.try_emplace(rank, waiter.second);
    });
    if (found.culprits.empty() || found.culprits.size() > waiting_.size()) return std::nullopt;
    return found;
  }

  std::optional<HoldUp> FindBehind() const {
    return Blame(HoldUp::kBehind,
                 [&](int32_t rank) { return ranks_.contains(rank) && !waiting_.contains(rank); });
  }

  std::optional<HoldUp> FindMissing() const {
    return Blame(HoldUp::kMissing, [&](int32_t rank) { return !ranks_.contains(rank); });
  }

  std::optional<HoldUp> FindMismatch() const {
    for (const auto& [name, group] : groups_) {
      std::map<std::pair<std::string, std::string>, std::vector<RankStatus>> calls;
      for (const RankStatus& waiter : group.waiters) {
        const NcclStatus& call = *waiter.second;
        if (!call.operation().empty()) calls[{call.operation(), call.shape()}].push_back(waiter);
      }
      if (calls.size() < 2) continue;
      const std::vector<RankStatus>& most = std::ranges::max_element(calls, {}, [](auto& call) {
                                              return call.second.size();
                                            })->second;
      HoldUp found{.kind = HoldUp::kMismatch};
      for (const auto& [call, callers] : calls) {
        if (&callers == &most) continue;
        for (const RankStatus& caller : callers) found.culprits[caller.first] = most.front().second;
      }
      if (found.culprits.size() >= most.size()) found.culprits.clear();
      return found;
    }
    return std::nullopt;
  }

  // Where all are in one call, CPUs run on to the same point, unless one of them has stopped.
  std::optional<HoldUp> FindLaggards() const {
    for (const auto& [name, group] : groups_) {
      if (group.waiters.empty() || group.waiters.size() < ranks_.size()) continue;
      const auto enqueued = [](const RankStatus& waiter) { return waiter.second->last_enqueued(); };
      const RankStatus furthest = std::ranges::max(group.waiters, {}, enqueued);
      HoldUp found{.kind = HoldUp::kBehind};
      for (const RankStatus& waiter : group.waiters) {
        if (enqueued(waiter) < enqueued(furthest)) found.culprits[waiter.first] = furthest.second;
      }
      if (!found.culprits.empty() && found.culprits.size() * 2 < ranks_.size()) return found;
    }
    return std::nullopt;
  }

  // Every rank that is waited for waits itself, or left no word like most others.
  std::optional<HoldUp> FindDeadlock() const {
    if (waiting_.size() < ranks_.size() || ranks_.size() < 2) return std::nullopt;
    std::optional<HoldUp> found;
    for (const auto& [name, group] : groups_) {
      if (group.waiters.empty()) continue;
      const std::vector<int32_t> absentees = Absentees(group);
      if (absentees.empty() ||
          !std::ranges::all_of(absentees, [&](int32_t rank) { return waiting_.contains(rank); })) {
        return HoldUp{.kind = HoldUp::kAllWait};
      }
      found = HoldUp{.kind = HoldUp::kMismatch};
    }
    if (found || exchanges_.empty()) return found;
    return HoldUp{.kind = HoldUp::kAllWait};
  }

  const ProgressByRank& ranks_;
  std::map<std::string, Group> groups_;
  std::vector<RankStatus> exchanges_;  // Sends and receives that are waited in.
  std::set<int32_t> waiting_;
};

}  // namespace

bool IsUnfinished(const NcclStatus& status) {
  return status.has_peer() || status.last_enqueued() > status.last_completed();
}

std::optional<HoldUp> FindHoldUp(const ProgressByRank& ranks) { return WaitGraph(ranks).Judge(); }

}  // namespace tracectl
