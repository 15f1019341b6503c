#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "clients/gui/app/gui_options.h"

namespace tracectl::gui {

// Shows a window until the user closes it.
absl::Status RunWindow(const GuiOptions& options);

// What a screenshot lacks, as lines for the user.
struct ScreenshotReport {
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  std::vector<std::string> gaps;
};

// Waits until all that the view needs has arrived, and writes it as a PNG. It needs no display. It
// writes nothing if there are no events to show.
absl::StatusOr<ScreenshotReport> TakeScreenshot(const GuiOptions& options);

}  // namespace tracectl::gui
