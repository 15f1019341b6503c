#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "clients/gui/control/workspace.h"
#include "clients/gui/panels/panel.h"

namespace tracectl::gui {

// The bar at the window's bottom, with a tab for each panel and the count of events, and under it
// the open panel.
class Dock {
 public:
  // The height that it takes in a window `window_height` tall.
  float Height(const Workspace& workspace, float window_height) const;

  void Draw(Workspace& workspace, float top);
  void DrawBanners(Workspace& workspace);

  // Opens the panel whose tab is `index`, from 0, or closes it if it is open.
  void Toggle(Workspace& workspace, size_t index);

 private:
  void DrawTabs(Workspace& workspace, float top);
  size_t TabsThatFit(float room) const;
  void DrawMoreTabs(Workspace& workspace, size_t first);
  void Resize(float top);

  std::vector<std::unique_ptr<Panel>> panels_ = NewPanels();
  // Unset until the user drags the edge.
  std::optional<float> panel_height_;
};

}  // namespace tracectl::gui
