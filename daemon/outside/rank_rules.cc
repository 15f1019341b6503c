#include "daemon/outside/rank_rules.h"

#include <algorithm>
#include <tuple>
#include <vector>

namespace tracectl {
namespace {

using Siblings = std::vector<const PythonProcess*>;

bool IsPlain(const PythonProcess& process) { return process.kind == PythonProcess::Kind::kPlain; }

const PythonProcess* ParentOf(const PythonProcess& process, const PythonProcesses& processes) {
  const auto parent = processes.find(process.python_parent);
  return parent == processes.end() ? nullptr : &parent->second;
}

// With one rank on each node, srun gives a launcher the very place that it gives its rank.
bool HasOwnClaim(const PythonProcess& process, const PythonProcess* parent) {
  return process.claim != Place() && (parent == nullptr || parent->claim != process.claim ||
                                      parent->kind == PythonProcess::Kind::kLauncher);
}

bool LooksLikeRank(const PythonProcess& process, const PythonProcess* parent) {
  if (!IsPlain(process)) return false;
  if (process.has_process_group) return true;
  // A rank may have changed its environment before it started this one.
  const bool is_worker =
      parent && (parent->has_process_group || parent->kind == PythonProcess::Kind::kHelper);
  return !is_worker && HasOwnClaim(process, parent);
}

// Lightning's first process starts its own script again for each further local rank.
bool IsFirstOf(const PythonProcess& parent, const Siblings& children) {
  return IsPlain(parent) && std::ranges::all_of(children, [&](const PythonProcess* child) {
           return child->script == parent.script && child->claim.local_rank > 0 &&
                  HasOwnClaim(*child, &parent);
         });
}

// Any RANK of theirs is inherited. Every node has as many ranks as this one.
void PlaceAfterFirst(pid_t first, const Siblings& children, Parts& parts) {
  const PythonProcess& last =
      *std::ranges::max(children, {}, [](auto* child) { return child->claim.local_rank; });
  const int64_t ranks_before =
      last.node_rank.value_or(0) * (int64_t{last.claim.local_rank.value_or(0)} + 1);
  const auto place = [&](int32_t local_rank) {
    Place result = {.local_rank = local_rank, .world_size = last.claim.world_size};
    if (last.node_rank && ranks_before + local_rank < result.world_size) {
      result.rank = static_cast<int32_t>(ranks_before + local_rank);
    }
    return result;
  };
  parts.ranks[first] = place(0);
  for (const PythonProcess* child : children) {
    parts.ranks[child->stat.pid] = place(child->claim.local_rank.value_or(0));
  }
}

// mp.spawn sets no variable, but starts the local ranks in order.
void PlaceSiblings(const PythonProcess* parent, Siblings siblings, Parts& parts) {
  std::ranges::sort(siblings, {}, [](auto* process) {
    return std::tie(process->stat.start_ticks, process->stat.pid);
  });
  int32_t spawned = 0;
  for (const PythonProcess* process : siblings) {
    const bool is_spawned = parent != nullptr && process->stat.parent == parent->stat.pid &&
                            siblings.size() > 1 && !HasOwnClaim(*process, parent);
    parts.ranks.emplace(process->stat.pid,
                        is_spawned ? Place{.local_rank = spawned++} : process->claim);
  }
}

}  // namespace

Parts AssignParts(const PythonProcesses& processes) {
  std::map<const PythonProcess*, Siblings> by_parent;
  for (const auto& [pid, process] : processes) {
    const PythonProcess* parent = ParentOf(process, processes);
    if (LooksLikeRank(process, parent)) by_parent[parent].push_back(&process);
  }

  Parts parts;
  for (const auto& [parent, children] : by_parent) {
    if (parent != nullptr && IsFirstOf(*parent, children)) {
      PlaceAfterFirst(parent->stat.pid, children, parts);
      continue;
    }
    PlaceSiblings(parent, children, parts);
    if (parent != nullptr && !parent->has_process_group) parts.launchers.insert(parent->stat.pid);
  }
  for (const auto& [pid, process] : processes) {
    if (process.kind == PythonProcess::Kind::kLauncher) parts.launchers.insert(pid);
    if (parts.launchers.contains(pid)) {
      parts.ranks.erase(pid);
    } else if (IsPlain(process) && process.claim == Place() && !parts.ranks.contains(pid)) {
      parts.loners.insert(pid);
    }
  }
  return parts;
}

}  // namespace tracectl
