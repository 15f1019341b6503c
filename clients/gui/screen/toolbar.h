#pragma once

#include <string>

#include "clients/gui/control/workspace.h"
#include "clients/gui/screen/commands.h"

namespace tracectl::gui {

inline constexpr float kToolbarHeight = 44;

// The name of what is open: its runs, or else "tracectl".
std::string OpenedName(const Workspace& workspace);

// The bar at the window's top.
void DrawToolbar(Workspace& workspace, Requests* requests);

// The track filter, in the corner left of the minimap.
void DrawTrackFilter(Workspace& workspace, float top, float width, Requests* requests);

}  // namespace tracectl::gui
