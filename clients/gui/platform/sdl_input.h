#pragma once

#include <string>
#include <vector>

#include "SDL_events.h"

namespace tracectl::gui {

// What the user did that ImGui has no notion of.
struct WindowInput {
  bool closed = false;
  // Files that were dropped together.
  std::vector<std::string> dropped;
  // What an input method is composing and has not typed yet.
  std::string composition;
};

// Hands SDL's events to the current ImGui context.
class SdlInput {
 public:
  // `scale` is the display's pixels for each of the interface's.
  explicit SdlInput(float scale);

  // Returns whether a frame must be built before the next event. ImGui 1.86 only samples keys and
  // buttons once a frame, so a quick press and release would otherwise be lost.
  bool Handle(const SDL_Event& event, WindowInput* input);

 private:
  const float scale_;
  bool left_alt_held_ = false;
  std::vector<std::string> dropping_;
};

}  // namespace tracectl::gui
