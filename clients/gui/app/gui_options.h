#pragma once

#include <optional>
#include <string>

#include "clients/gui/platform/window.h"
#include "clients/gui/state/view_options.h"
#include "util/flags/command_line.h"

namespace tracectl::gui {

// tracectl-gui's command line.
struct GuiOptions {
  ViewOptions view;
  // Empty: open a window.
  std::string screenshot;
  std::optional<WindowSize> size;
  std::optional<float> scale;
  bool dark = true;
};

// Parsing by it fills in `options`.
Syntax GuiSyntax(GuiOptions* options);

}  // namespace tracectl::gui
