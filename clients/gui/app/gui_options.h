#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/gui/platform/window.h"
#include "clients/gui/state/view_options.h"

namespace tracectl::gui {

// tracectl-gui's command line.
struct GuiOptions {
  ViewOptions view;
  // Empty: open a window.
  std::string screenshot;
  // Serve browsers instead, on `port`; 0 takes a free one.
  bool web = false;
  int port = 0;
  std::optional<WindowSize> size;
  std::optional<float> scale;
  bool dark = true;
};

// Fills in `options`. Returns what ParseCommandLine does.
absl::StatusOr<std::string> ParseGuiOptions(const std::vector<std::string>& arguments,
                                            GuiOptions* options);

}  // namespace tracectl::gui
