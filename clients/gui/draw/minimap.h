#pragma once

#include <cstdint>
#include <map>

#include "clients/gui/control/workspace.h"
#include "clients/gui/fetch/aligned_request.h"
#include "clients/gui/layout/time_axis.h"
#include "imgui.h"

namespace tracectl::gui {

// The whole run in a strip: how busy it was, its loss, its profiled windows, the hits of a search,
// and the part in view. Dragging in it moves the view, or draws a new one.
class Minimap {
 public:
  void Draw(Workspace& workspace, ImVec2 min, ImVec2 max);

 private:
  void HandlePointer(Workspace& workspace, const TimeAxis& axis);
  void DrawHits(Workspace& workspace, const TimeAxis& axis, float top, float bottom);

  // Where the buckets with hits start, on the axis, and how many each has.
  using Hits = std::map<int64_t, uint64_t>;
  static absl::StatusOr<Hits> FetchHits(CallScope& scope,
                                        const AlignedRequest<v1::CountRequest>& asked);

  Remote<AlignedRequest<v1::CountRequest>, Hits> hits_{FetchHits};
  // Whether the press was inside the part in view.
  bool moving_view_ = false;
};

}  // namespace tracectl::gui
