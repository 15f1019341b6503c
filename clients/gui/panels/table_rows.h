#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "present/tables/table.h"

namespace tracectl::gui {

// What people see of an OutputTable, copied out of its reply so that it can be sorted.
class TableRows {
 public:
  struct Column {
    OutputColumn output;
    size_t index;  // In a row's cells.
    // The longest of the first rows' cells.
    Cell widest;
  };
  struct Row {
    std::vector<Cell> cells;
    bool alarming = false;
    std::vector<Remark> remarks;
    std::optional<v1::Spot> spot;
    std::optional<int32_t> rank;
  };

  TableRows() = default;
  explicit TableRows(const OutputTable& table);
  // Cells point into it.
  TableRows(TableRows&&) noexcept = default;
  TableRows& operator=(TableRows&&) noexcept = default;

  // Those with a title, less the optional ones that are blank throughout.
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<Row>& rows() const { return rows_; }
  // The number that fills a bar.
  double full_bar() const { return full_bar_; }

  // The rows' indexes by the column with that title, or as they are if there is none. Blank cells
  // come last either way.
  std::vector<int> Sorted(const std::string& title, bool descending) const;
  // The event's name that a row gives, and its category; each may be empty.
  v1::Label LabelOf(const Row& row) const;

 private:
  void AddColumn(const OutputColumn& output, size_t index);

  std::vector<Column> columns_;
  std::vector<Row> rows_;
  std::deque<std::string> texts_;
  double full_bar_ = 1;
};

bool IsBlank(const Cell& cell);
// 0 if it holds no number.
double NumberIn(const Cell& cell);

}  // namespace tracectl::gui
