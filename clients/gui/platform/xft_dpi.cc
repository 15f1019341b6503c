#include "clients/gui/platform/xft_dpi.h"

#include <X11/Xlib.h>
// This macro of Xlib's would rename absl::Status.
#undef Status

#include <optional>

#include "absl/strings/numbers.h"

namespace tracectl::gui {

std::optional<float> XftDotsPerInch() {
  Display* display = XOpenDisplay(nullptr);
  if (display == nullptr) return std::nullopt;
  const char* text = XGetDefault(display, "Xft", "dpi");
  float dots_per_inch = 0;
  const bool valid = text != nullptr && absl::SimpleAtof(text, &dots_per_inch) && dots_per_inch > 0;
  XCloseDisplay(display);
  return valid ? std::optional(dots_per_inch) : std::nullopt;
}

}  // namespace tracectl::gui
