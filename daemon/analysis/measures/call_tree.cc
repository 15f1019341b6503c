#include "daemon/analysis/measures/call_tree.h"

#include <algorithm>
#include <functional>

#include "absl/strings/string_view.h"
#include "daemon/model/time.h"

namespace tracectl {

CallTree::Name CallTree::Intern(const std::string& name) {
  const auto [known, added] = name_indexes_.try_emplace(name, names_.size());
  if (added) names_.push_back(name);
  return known->second;
}

CallTree::Node CallTree::Child(Node parent, Name name) {
  const auto [known, added] = children_.try_emplace({parent, name}, nodes_.size());
  if (added) nodes_.push_back({parent, name});
  return known->second;
}

void CallTree::AddSelfTime(Node node, int64_t self_ns) {
  nodes_[node].self_ns = SaturatingAdd(nodes_[node].self_ns, self_ns);
}

void CallTree::Add(const v1::CallTree& other) {
  std::vector<Name> names;
  for (const std::string& name : other.names()) names.push_back(Intern(name));
  std::vector<Node> path = {kRoot};
  for (const v1::CallTree::Node& node : other.nodes()) {
    if (node.depth() >= path.size() || node.name() >= names.size()) return;
    path.resize(node.depth() + 1);
    path.push_back(Child(path.back(), names[node.name()]));
    AddSelfTime(path.back(), node.self_ns());
  }
}

CallTree CallTree::Inverted() const {
  CallTree inverted;
  inverted.names_ = names_;
  inverted.name_indexes_ = name_indexes_;
  for (Node callee = 1; callee < nodes_.size(); ++callee) {
    if (nodes_[callee].self_ns == 0) continue;
    Node last = kRoot;
    for (Node node = callee; node != kRoot; node = nodes_[node].parent) {
      last = inverted.Child(last, nodes_[node].name);
    }
    inverted.AddSelfTime(last, nodes_[callee].self_ns);
  }
  return inverted;
}

v1::CallTree CallTree::ToProto() const {
  std::vector<int64_t> totals_ns(nodes_.size());
  std::vector<std::vector<Node>> children(nodes_.size());
  for (Node node = nodes_.size() - 1; node != kRoot; --node) {
    const Node parent = nodes_[node].parent;
    totals_ns[node] = SaturatingAdd(totals_ns[node], nodes_[node].self_ns);
    totals_ns[parent] = SaturatingAdd(totals_ns[parent], totals_ns[node]);
    if (totals_ns[node] > 0) children[parent].push_back(node);
  }
  v1::CallTree tree;
  tree.set_total_ns(totals_ns[kRoot]);
  std::vector<std::pair<Node, uint32_t>> to_visit;  // With their depths; the next one last.
  const auto visit_children = [&](Node parent, uint32_t depth) {
    std::ranges::sort(children[parent], std::greater(), [&](Node node) {
      return std::pair(-totals_ns[node], absl::string_view(names_[nodes_[node].name]));
    });
    for (const Node child : children[parent]) to_visit.emplace_back(child, depth);
  };
  absl::flat_hash_map<Name, uint32_t> used_names;
  for (visit_children(kRoot, 0); !to_visit.empty();) {
    const auto [node, depth] = to_visit.back();
    to_visit.pop_back();
    const auto [name, added] = used_names.try_emplace(nodes_[node].name, used_names.size());
    if (added) tree.add_names(names_[name->first]);
    v1::CallTree::Node& out = *tree.add_nodes();
    out.set_depth(depth);
    out.set_name(name->second);
    out.set_total_ns(totals_ns[node]);
    out.set_self_ns(nodes_[node].self_ns);
    visit_children(node, depth + 1);
  }
  return tree;
}

}  // namespace tracectl
