#pragma once

#include "clients/gui/control/workspace.h"
#include "imgui.h"

namespace tracectl::gui {

// Draws, at the cursor, a banner for each thing that makes the timeline less than the whole truth:
// a lost daemon, peers that did not answer, files still loading, and shifted ranks.
void DrawSessionBanners(Workspace& workspace);

void DrawProgressBar(const v1::Progress& progress, ImVec2 min, ImVec2 size);

// The workspace's notice, floating just above `bottom`.
void DrawNotice(const Workspace& workspace, float bottom);

}  // namespace tracectl::gui
