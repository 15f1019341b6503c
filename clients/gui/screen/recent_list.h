#pragma once

#include <string>
#include <vector>

#include "clients/gui/state/view_options.h"

// What the user has opened lately, kept in $XDG_STATE_HOME/tracectl/recent, one to a line.

namespace tracectl::gui {

// Absolute paths that still exist, and daemons' addresses; the newest first.
std::vector<std::string> ReadRecentList();

// Puts the files of `opened`, or else its server, first. The list is only a convenience, so a home
// that cannot be written is no error.
void AddToRecentList(const ViewOptions& opened);

}  // namespace tracectl::gui
