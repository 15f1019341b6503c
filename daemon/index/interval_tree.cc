#include "daemon/index/interval_tree.h"

#include <algorithm>
#include <bit>

#include "daemon/model/time.h"

namespace tracectl {

uint64_t IntervalTree::NodeCount(uint32_t items) { return 2 * std::bit_ceil(uint64_t{items}); }

std::vector<int64_t> IntervalTree::Build(std::span<const int64_t> reaches_ns) {
  std::vector<int64_t> nodes(NodeCount(reaches_ns.size()), kMinTime);
  const size_t leaves = nodes.size() / 2;
  std::ranges::copy(reaches_ns, nodes.begin() + leaves);
  for (size_t node = leaves - 1; node > 0; --node) {
    nodes[node] = std::max(nodes[2 * node], nodes[2 * node + 1]);
  }
  return nodes;
}

uint32_t IntervalTree::NextReaching(uint32_t from, int64_t time_ns) const {
  if (from >= leaves()) return kNone;
  size_t node = leaves() + from;
  // Climb to the first subtree on the right that reaches far enough, then descend into it.
  while (nodes_[node] <= time_ns) {
    node >>= std::countr_one(node);
    if (node == 0) return kNone;
    ++node;
  }
  while (node < leaves()) node = 2 * node + (nodes_[2 * node] <= time_ns);
  return node - leaves();
}

int64_t IntervalTree::LatestReach(uint32_t count) const {
  if (nodes_.empty()) return kMinTime;
  if (count >= leaves()) return nodes_[1];
  int64_t latest = kMinTime;
  for (size_t node = leaves() + count; node > 1; node /= 2) {
    if (node % 2 == 1) latest = std::max(latest, nodes_[node - 1]);
  }
  return latest;
}

}  // namespace tracectl
