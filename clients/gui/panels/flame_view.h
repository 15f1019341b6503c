#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clients/gui/control/workspace.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/panels/flame_graph.h"

namespace tracectl::gui {

// The flame graph of the measured area, or else of all that is shown. A click zooms in on a frame.
class FlameView {
 public:
  FlameView();

  // On one line.
  void DrawControls(const Workspace& workspace);
  // Fills the rest of the window.
  void DrawGraph(Workspace& workspace);

 private:
  struct Request {
    std::string SerializeAsString() const {
      return flame.SerializeAsString() + (all_frames ? "all" : "some");
    }

    v1::FlameRequest flame;
    bool all_frames = false;
  };

  void DrawBoxes(Workspace& workspace, const FlameGraph& graph);

  Remote<Request, FlameGraph> graph_;
  // What the user wants where the area has both kinds of time.
  bool prefers_gpu_ = true;
  bool bottom_up_ = false;
  bool all_frames_ = false;
  // As FlameGraph::PathTo gives it, so that it outlasts a refresh.
  std::vector<std::string> focus_;
  v1::Label menu_label_;
};

}  // namespace tracectl::gui
