#pragma once

#include "absl/status/status.h"
#include "clients/gui/app/gui_options.h"

namespace tracectl::gui {

// Prints an address on loopback, and serves the interface to browsers there until a signal ends the
// process. It returns only if it cannot start.
absl::Status ServeBrowsers(const GuiOptions& options);

}  // namespace tracectl::gui
