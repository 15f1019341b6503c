#include "present/tables/flame_table.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "present/short_name.h"

namespace tracectl {
namespace {

void AddCalls(const v1::CallTree& tree, double least_share, bool bottom_up, RowSink add) {
  struct Caller {
    int64_t total_ns;
    size_t indent;
  };
  std::vector<Caller> callers = {{tree.total_ns(), 0}};
  for (const v1::CallTree::Node& node : tree.nodes()) {
    const double share = 1.0 * node.total_ns() / tree.total_ns();
    if (share < least_share) continue;
    callers.resize(node.depth() + 1);
    // Python's stacks are deep, so a callee with nearly all of its caller's time is not indented.
    const bool branches =
        callers.back().total_ns - node.total_ns() >= least_share * tree.total_ns();
    const size_t indent = callers.back().indent + (branches ? 2 : 0);
    callers.push_back({node.total_ns(), indent});
    const std::string& name = tree.names(node.name());
    add({{node.depth(), name, node.total_ns(), share, node.self_ns(),
          // Bottom-up, it is the time of the stacks that begin there, and not the caller's own.
          Cell::If(!bottom_up && node.self_ns() > 0, node.self_ns()),
          absl::StrCat(std::string(indent - (branches ? 2 : 0), ' '), branches ? "- " : "",
                       ShortenName(name))}});
  }
}

}  // namespace

OutputTable FlameTable(const v1::CallTree& tree, double least_share, bool bottom_up) {
  return {{{"depth"},
           {"name"},
           {"total_ns", "Total", ColumnType::kDuration, kAlways, Bar::kPlain},
           {"", "Share", ColumnType::kShare},
           {"self_ns"},
           {"", "Self", ColumnType::kDuration, kIfAny},
           {"", "Name"}},
          [&tree, least_share, bottom_up](RowSink add) {
            AddCalls(tree, least_share, bottom_up, add);
          }};
}

}  // namespace tracectl
