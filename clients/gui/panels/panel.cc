#include "clients/gui/panels/panel.h"

#include <memory>
#include <vector>

namespace tracectl::gui {

absl::Span<const PanelKind> PanelKinds() {
  // What is selected, how the job is doing, where its time goes, and what was read.
  static constexpr PanelKind kKinds[] = {
      {NewDetailsPanel, "The selected event, with its stack, kernels and args"},
      {NewInstancesPanel, "All the events of one name"},
      {NewRangePanel, "The totals and the flame graph of an area"},
      {NewWhyPanel, "What went wrong, and the evidence", true},
      {NewSummaryPanel, "The headlines of the run"},
      {NewStragglersPanel, "Which rank holds the others back?"},
      {NewStallsPanel, "Who is stuck?"},
      {NewStatsPanel, "Where did the time go?", true},
      {NewFlamePanel, "Under which calls did the time go?"},
      {NewBreakdownPanel, "What did each GPU do, and why did it idle?"},
      {NewCollectivesPanel, "How fast is communication, and how much of it is waiting?"},
      {NewMemoryPanel, "How high did memory peak, and who held it?"},
      {NewDiffPanel, "What changed between two traces, runs or ranges?"},
      {NewSqlPanel, "Ask in SQL"},
      {NewFilesPanel, "What was read, and what was not", true},
  };
  return kKinds;
}

std::vector<std::unique_ptr<Panel>> NewPanels() {
  std::vector<std::unique_ptr<Panel>> panels;
  for (const PanelKind& kind : PanelKinds()) panels.push_back(kind.make());
  return panels;
}

}  // namespace tracectl::gui
