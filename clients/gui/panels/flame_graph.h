#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "clients/gui/state/event_name.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl::gui {

// Whether a slice is a Python call inside PyTorch, another package or the interpreter.
bool IsFrameworkFrame(absl::string_view name);

// A call tree, ready to be drawn.
struct FlameGraph {
  struct Node {
    uint32_t name = 0;
    int64_t total_ns = 0;
    int64_t self_ns = 0;
    int parent = 0;
    // The longest first.
    std::vector<int> children;
  };
  // Where a node is drawn, as shares of the width.
  struct Box {
    int node;
    int depth;
    double left;
    double width;
  };

  // Which frames are left out, so that their callees join their caller's.
  enum class Omit {
    kNothing,
    // Those of a framework that mostly pass their time on.
    kFramework,
    // Also any Python frame that passes nearly all its time to one callee. Dozens of those lie
    // above a model.
    kPassingPython,
  };

  static FlameGraph Of(const v1::CallTree& tree, Omit omit);

  // `focus` and its callers fill the width. The cost follows the boxes that are wide enough.
  std::vector<Box> LayOut(int focus, double least_width) const;

  // The names from the root down to `node`, and the node that the most of those lead to.
  std::vector<std::string> PathTo(int node) const;
  int NodeAt(const std::vector<std::string>& path) const;

  // Node 0 is the root, which stands for all the time and has no name or box.
  std::vector<Node> nodes;
  std::vector<std::string> names;
  std::vector<EventName> shown_names;
};

}  // namespace tracectl::gui
