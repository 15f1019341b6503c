#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "clients/gui/state/track_choices.h"
#include "clients/gui/state/track_tree.h"

namespace tracectl::gui {

struct TrackLane {
  const TrackNode* node = nullptr;
  uint32_t lane = 0;

  bool operator==(const TrackLane&) const = default;
};

// One track, or the heading of a group. Lengths are in pixels, and y counts from its list's top.
struct Row {
  float bottom() const { return y + height; }
  // A lane that is not drawn lies at the last one that is.
  float LaneTop(uint32_t lane) const;

  const TrackNode* node = nullptr;
  int indent = 0;
  float y = 0;
  float height = 0;
  bool collapsible = false;
  bool collapsed = false;
  // A track draws this many of its lanes. A collapsed one squeezes the first few into one row.
  uint32_t lanes = 0;
  float lane_pitch = 0;
  // A collapsed group draws these over each other.
  std::vector<TrackLane> summary;
};

// Rows from top to bottom.
struct RowList {
  // The rows that overlap [top, bottom). O(log n).
  std::span<const Row> Between(float top, float bottom) const;
  // The row of `node`, else that of the collapsed group that holds it, else null.
  const Row* Find(const TrackNode* node) const;
  float height() const { return rows.empty() ? 0 : rows.back().bottom(); }

  std::vector<Row> rows;
  absl::flat_hash_map<const TrackNode*, size_t> index_by_node;
};

struct RowLayout {
  RowList pinned;
  RowList scrolling;
};

RowLayout LayOutRows(const TrackTree& tree, const TrackChoices& choices);

// The lanes [first, end) of a track's row that overlap [top, bottom).
struct LaneRange {
  uint32_t first = 0;
  uint32_t end = 0;
};
LaneRange LanesBetween(const Row& row, float top, float bottom);

// Appends every lane that is drawn in [top, bottom).
void AppendLanes(const RowList& list, float top, float bottom, std::vector<TrackLane>* lanes);

}  // namespace tracectl::gui
