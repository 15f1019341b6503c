#pragma once

#include <memory>
#include <vector>

#include "absl/types/span.h"
#include "clients/gui/control/workspace.h"
#include "present/summary_items.h"

namespace tracectl::gui {

// One tab of the dock under the timeline. To add one, derive from this in a file of its own, and
// list its factory below and in panel.cc. flame_panel.cc is a short example.
//
// A panel asks the daemon through a Remote (fetch/remote.h), draws with draw/widgets.h and
// table_view.h, and jumps to its evidence with Workspace::ShowSpot or ShowEvent. To align ranks, it
// sets `workspace.view().rank_shifts`. It lives as long as its workspace.
class Panel {
 public:
  virtual ~Panel() = default;

  // Names its tab, and the panel in ViewState::panel and in --panel.
  virtual const char* title() const = 0;

  // Called for each frame in which it is open, inside a window that scrolls.
  virtual void Draw(Workspace& workspace) = 0;

  // Returns whether this is the panel that answers `follow_up`, and if so prepares to.
  virtual bool Take(Workspace& /*workspace*/, const FollowUp& /*follow_up*/) { return false; }

  // Called for each frame with events to show, open or not. It may call Banner, under the toolbar.
  virtual void DrawBanner(Workspace& /*workspace*/) {}
};

std::unique_ptr<Panel> NewDetailsPanel();
std::unique_ptr<Panel> NewInstancesPanel();
std::unique_ptr<Panel> NewRangePanel();
std::unique_ptr<Panel> NewFilesPanel();
std::unique_ptr<Panel> NewWhyPanel();
std::unique_ptr<Panel> NewSummaryPanel();
std::unique_ptr<Panel> NewStatsPanel();
std::unique_ptr<Panel> NewFlamePanel();
std::unique_ptr<Panel> NewBreakdownPanel();
std::unique_ptr<Panel> NewCollectivesPanel();
std::unique_ptr<Panel> NewMemoryPanel();
std::unique_ptr<Panel> NewStragglersPanel();
std::unique_ptr<Panel> NewStallsPanel();
std::unique_ptr<Panel> NewDiffPanel();
std::unique_ptr<Panel> NewSqlPanel();

struct PanelKind {
  std::unique_ptr<Panel> (*make)();
  // What it answers, for its tab's tooltip.
  const char* question;
  bool starts_group = false;
};

// Both are in the order of the tabs.
absl::Span<const PanelKind> PanelKinds();
std::vector<std::unique_ptr<Panel>> NewPanels();

}  // namespace tracectl::gui
