#pragma once

#include <initializer_list>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "imgui.h"

namespace tracectl::gui {

struct TableColumn {
  const char* title;
  // 0 takes the room that the others leave.
  float width = 0;
  bool right_aligned = false;
};

// Starts a table that fills the rest of the panel and scrolls under its headings. If it returns
// true, call TableRow for each row and then ImGui::EndTable. A click on a heading sets
// `sorted_column`, unless that is null.
bool BeginDataTable(const char* id, std::initializer_list<TableColumn> columns,
                    int* sorted_column = nullptr);
// Starts a row, in its first cell, and returns whether it was clicked. `index` tells rows apart.
bool TableRow(int index);
// Moves to the next cell and writes `text` at its right.
void NumberCell(absl::string_view text, ImU32 color = 0);
// Likewise, over a bar that fills `share` of the cell.
void BarCell(absl::string_view text, float share, ImU32 color);

// Moves to the next cell and writes users' `text` in it, escaped.
void TextCell(absl::string_view text, ImU32 color = 0);

// Calls `draw(index)` for those of a table's rows that are in view.
void ForVisibleRows(int count, absl::FunctionRef<void(int)> draw);

}  // namespace tracectl::gui
