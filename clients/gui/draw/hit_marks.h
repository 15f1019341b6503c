#pragma once

#include "clients/gui/control/workspace.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/fetch/search_hits.h"
#include "clients/gui/layout/time_axis.h"

namespace tracectl::gui {

// Marks where along an axis the hits of the search start. A hit can be too short to see, or on a
// track that is scrolled away.
class HitMarks {
 public:
  // `heading` is the span that `axis` is moving to. A mark grows from the line `base` towards
  // `tip`, the further the more hits it stands for.
  void Draw(Workspace& workspace, const TimeAxis& axis, const TimeSpan& heading, float base,
            float tip);

 private:
  Remote<AlignedRequest<v1::CountRequest>, SearchHits> hits_{FetchSearchHits};
};

}  // namespace tracectl::gui
