#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clients/gui/control/workspace.h"
#include "present/tables/table.h"

namespace tracectl::gui {

// Draws any OutputTable. It fills the rest of the panel and scrolls under its headings, and a click
// on a row shows that row's spot on the timeline. A frame costs only the rows in view.
class TableView {
 public:
  // Draws `table_of(*reply)`, which it keeps until it is given another reply. Returns the index of
  // the row that was clicked. A click on a heading sets `sorted_by` to its title in lower case,
  // unless that is null.
  template <typename Reply, typename TableOf>
  std::optional<int> Draw(Workspace& workspace, const std::shared_ptr<const Reply>& reply,
                          TableOf table_of, std::string* sorted_by = nullptr) {
    if (reply != reply_) Load(table_of(*reply));
    reply_ = reply;
    return DrawLoaded(workspace, sorted_by);
  }

 private:
  struct ShownColumn {
    OutputColumn output;
    size_t index;  // In a row's cells.
    // The longest of the first rows' cells.
    Cell widest;
  };
  // A row, or one remark under it.
  struct Line {
    int row;
    std::vector<Cell> cells;  // For a remark, only its text.
    bool is_remark;
    bool alarming;
    std::optional<v1::Spot> spot;
    std::optional<int32_t> rank;
  };

  void Load(const OutputTable& table);
  void ChooseColumns(const std::vector<OutputColumn>& columns);
  std::optional<int> DrawLoaded(Workspace& workspace, std::string* sorted_by) const;
  void SetUpColumn(const ShownColumn& column, const TimeStyle& style) const;
  void DrawCell(const Line& line, const ShownColumn& column, const TimeStyle& style) const;

  std::shared_ptr<const void> reply_;
  std::vector<ShownColumn> columns_;
  std::vector<Line> lines_;
  std::deque<std::string> texts_;  // Of the cells.
  double full_bar_ = 1;
};

}  // namespace tracectl::gui
