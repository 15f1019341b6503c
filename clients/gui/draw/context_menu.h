#pragma once

#include <optional>
#include <string>

#include "clients/gui/draw/canvas.h"

namespace tracectl::gui {

// What a right click offers: actions on the event under the pointer, on its row and on the view.
class ContextMenu {
 public:
  // Call it once a frame, after the tracks are drawn.
  void Draw(const Canvas& canvas);

 private:
  // What was clicked. The row is kept by its path, because the catalog may change meanwhile.
  std::optional<Hover> event_;
  std::string row_path_;
};

}  // namespace tracectl::gui
