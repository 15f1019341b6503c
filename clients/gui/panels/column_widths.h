#pragma once

#include <vector>

#include "absl/types/span.h"
#include "present/tables/table.h"

namespace tracectl::gui {

struct ColumnNeed {
  ColumnType type;
  float title_px;
  // For its widest cell.
  float content_px;
};

// Shares `room_px` among columns. Numbers are never cut, and names are cut last. The widths add up
// to more than the room if that is the only way to keep all columns readable.
std::vector<float> FitColumns(absl::Span<const ColumnNeed> needs, float room_px);

}  // namespace tracectl::gui
