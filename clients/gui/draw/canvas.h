#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "clients/gui/control/workspace.h"
#include "clients/gui/draw/theme.h"
#include "clients/gui/layout/rows.h"
#include "clients/gui/layout/time_axis.h"
#include "clients/gui/state/event_name.h"
#include "clients/gui/state/event_spot.h"
#include "clients/gui/state/strip.h"
#include "imgui.h"

namespace tracectl::gui {

// A list of rows, and where on the screen it is.
struct Pane {
  float ScreenY(float y) const { return top + y - scroll; }
  // The part of the list that is in view.
  float first_y() const { return scroll; }
  float end_y() const { return scroll + bottom - top; }

  const RowList* rows = nullptr;
  float top = 0;
  float bottom = 0;
  float scroll = 0;
};

// The event under the pointer.
struct Hover {
  EventSpot spot;
  EventName name;
  // How many events are drawn as this one.
  uint32_t count = 1;
  // For a counter.
  std::optional<CounterSample> sample;
  // Of its lane, on the screen.
  float top = 0;
  float bottom = 0;
};

// Red for what ends a job, and amber for what slows it.
inline ImU32 BlameColor(const v1::Diagnosis& diagnosis) {
  return diagnosis.failure() ? CurrentTheme().error : CurrentTheme().warning;
}

// What the parts of the timeline share during one frame.
struct Canvas {
  Workspace& workspace;
  ImDrawList& list;
  const Theme& theme;
  TimeAxis axis;
  Pane pinned;
  Pane scrolling;
  // Unset unless it rests over the tracks.
  std::optional<ImVec2> pointer;
  // Events with this EventName::id stand out; 0 is none.
  uint64_t highlighted_name = 0;

  // Found while drawing.
  std::optional<Hover> hover;

  absl::flat_hash_map<const EventName*, bool> search_matches;
};

}  // namespace tracectl::gui
