#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "clients/gui/control/workspace.h"
#include "clients/gui/panels/table_rows.h"
#include "present/tables/table.h"

namespace tracectl::gui {

struct TableOrder {
  // Of a column. Empty: the table's own order.
  std::string title;
  bool descending = true;
};

struct TableOptions {
  TableOrder order;
  // The titles of the columns that sort it. Empty: all.
  std::vector<std::string> sortable;
  // Of two tables in a panel, only one follows N and Shift+N.
  bool takes_keys = true;
  // A row whose last text starts with "- " is a part of the one above, so nothing sorts it.
  bool has_parts = false;
};

// Draws any OutputTable. It fills the rest of the panel and scrolls under its headings. A click on
// a heading sorts the rows; a click on a row, or N and Shift+N, shows that row's spot on the
// timeline. A frame costs only the rows in view.
class TableView {
 public:
  // ImGui can draw no more.
  static constexpr int kMaxColumns = 64;

  explicit TableView(TableOptions options = {}) : options_(std::move(options)) {}

  // Draws `table_of(*reply)`, which it keeps until it is given another reply. Returns the index of
  // the row that the user has just gone to.
  template <typename Reply, typename TableOf>
  std::optional<int> Draw(Workspace& workspace, const std::shared_ptr<const Reply>& reply,
                          TableOf table_of) {
    if (reply != reply_) Load(table_of(*reply));
    reply_ = reply;
    return DrawLoaded(workspace);
  }

  // It sorts only the rows that it has, so a panel that asks for some of them asks in this order.
  const TableOrder& order() const { return order_; }
  void SortBy(TableOrder order);
  // Goes to the next row (1) or the one before (-1) as it is next drawn.
  void Step(int direction) { step_ = direction; }
  // Marks a row and scrolls to it, as if the user had gone there.
  void Mark(int row);
  // Scrolls to the top, and marks no row.
  void Rewind();
  // The row that the user went to last.
  std::optional<int> current() const { return current_; }
  // How many lines lie below those in view.
  int lines_below() const { return lines_below_; }

 private:
  // A row, or one remark under it.
  struct Line {
    int row;
    const Remark* remark;
  };

  void Load(const OutputTable& table);
  void Sort();
  std::optional<int> DrawLoaded(Workspace& workspace);
  bool BeginTable(const Workspace& workspace) const;
  std::optional<TableOrder> DrawHeadings() const;
  std::optional<int> DrawLines(const Workspace& workspace);
  std::optional<int> TakeStep();
  int CurrentLine() const;
  void ScrollToCurrent() const;
  void DrawRowMenu(Workspace& workspace) const;

  const TableOptions options_;
  TableOrder order_ = options_.order;
  std::shared_ptr<const void> reply_;
  TableRows table_;
  std::vector<Line> lines_;
  std::optional<int> current_;
  int menu_row_ = 0;
  int step_ = 0;
  // Whether to bring the current row into view, or else the first.
  bool scrolling_ = false;
  int lines_below_ = 0;
};

}  // namespace tracectl::gui
