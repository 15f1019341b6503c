#include "clients/gui/panels/flame_graph.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "present/wording/stack_text.h"

namespace tracectl::gui {
namespace {

enum class FrameKind { kFramework, kOtherPython, kOther };

FrameKind KindOfFrame(absl::string_view name) {
  if (IsFrameworkFrame(name)) return FrameKind::kFramework;
  const bool python = absl::StrContains(name, ".py") || absl::StartsWith(name, "<string>");
  return python ? FrameKind::kOtherPython : FrameKind::kOther;
}

bool IsOmitted(const v1::CallTree& tree, int index, FrameKind kind, FlameGraph::Omit omit) {
  const v1::CallTree::Node& node = tree.nodes(index);
  const bool calls = index + 1 < tree.nodes_size() && tree.nodes(index + 1).depth() > node.depth();
  if (omit == FlameGraph::Omit::kNothing || kind == FrameKind::kOther || !calls) return false;
  if (kind == FrameKind::kFramework && node.depth() > 0 && node.self_ns() <= node.total_ns() / 2)
    return true;
  // The longest callee comes first.
  return omit == FlameGraph::Omit::kPassingPython &&
         tree.nodes(index + 1).total_ns() >= node.total_ns() - node.total_ns() / 20;
}

}  // namespace

bool IsFrameworkFrame(absl::string_view name) {
  // PyTorch's profiler leaves out the directory that a package is installed in.
  return IsLibraryFrame(name) || absl::StartsWith(name, "torch/") ||
         absl::StartsWith(name, "<built-in ");
}

FlameGraph FlameGraph::Of(const v1::CallTree& tree, Omit omit) {
  FlameGraph graph{.nodes = {{.total_ns = tree.total_ns()}},
                   .names = {tree.names().begin(), tree.names().end()}};
  std::vector<FrameKind> kinds;
  for (const std::string& name : graph.names) {
    graph.shown_names.push_back(EventName::Of(name, ""));
    kinds.push_back(KindOfFrame(name));
  }
  absl::flat_hash_map<std::pair<int, uint32_t>, int> callees;
  std::vector<int> callers = {0};  // By depth in `tree`.
  for (int i = 0; i < tree.nodes_size(); ++i) {
    const v1::CallTree::Node& given = tree.nodes(i);
    if (given.name() >= graph.names.size() || given.depth() >= callers.size()) continue;
    callers.resize(given.depth() + 1);
    int node = callers.back();
    if (!IsOmitted(tree, i, kinds[given.name()], omit)) {
      const auto [callee, added] = callees.try_emplace({node, given.name()}, graph.nodes.size());
      if (added) {
        graph.nodes[node].children.push_back(callee->second);
        graph.nodes.push_back({.name = given.name(), .parent = node});
      }
      node = callee->second;
      graph.nodes[node].total_ns += given.total_ns();
    }
    graph.nodes[node].self_ns += given.self_ns();
    callers.push_back(node);
  }
  for (Node& node : graph.nodes) {
    std::ranges::stable_sort(node.children, std::greater(),
                             [&](int child) { return graph.nodes[child].total_ns; });
  }
  return graph;
}

std::vector<FlameGraph::Box> FlameGraph::LayOut(int focus, double least_width) const {
  std::vector<Box> boxes;
  for (int node = focus; node != 0; node = nodes[node].parent) boxes.push_back({node, 0, 0, 1});
  std::ranges::reverse(boxes);
  for (Box& box : boxes) box.depth = static_cast<int>(&box - boxes.data());
  const double whole_ns = std::max<int64_t>(nodes[focus].total_ns, 1);
  const auto add_callees = [&](int node, int depth, double left) {
    for (const int child : nodes[node].children) {
      const double width = nodes[child].total_ns / whole_ns;
      if (width < least_width) break;
      boxes.push_back({child, depth, left, width});
      left += width;
    }
  };
  size_t next = boxes.size();
  add_callees(focus, static_cast<int>(next), 0);
  for (; next < boxes.size(); ++next)
    add_callees(boxes[next].node, boxes[next].depth + 1, boxes[next].left);
  return boxes;
}

std::vector<std::string> FlameGraph::PathTo(int node) const {
  std::vector<std::string> path;
  for (; node != 0; node = nodes[node].parent) path.push_back(names[nodes[node].name]);
  std::ranges::reverse(path);
  return path;
}

int FlameGraph::NodeAt(const std::vector<std::string>& path) const {
  int node = 0;
  for (const std::string& name : path) {
    const std::vector<int>& children = nodes[node].children;
    const auto child =
        std::ranges::find_if(children, [&](int any) { return names[nodes[any].name] == name; });
    if (child == children.end()) break;
    node = *child;
  }
  return node;
}

}  // namespace tracectl::gui
