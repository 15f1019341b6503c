#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace tracectl::gui {

// What a page has told, beyond what goes to ImGui.
struct PageInput {
  // In the interface's pixels, which are the browser's CSS pixels.
  float width = 1600;
  float height = 900;
  // The display's pixels for each of those.
  float scale = 1;
  // What an input method is composing and has not typed yet.
  std::string composition;
  // What the user has pasted, and what the program has copied and not sent yet.
  std::string pasted;
  std::optional<std::string> copied;
};

// `size` is the width, the height and the scale.
void SetPageSize(absl::string_view size, PageInput* input);

// Gives the current ImGui context the clipboard of `input`, which must outlive it.
void UsePageClipboard(PageInput* input);

// Whether a message of input.js needs frames of its own. ImGui 1.86 samples keys and buttons once a
// frame, so a quick press and release would otherwise be lost.
bool IsPress(absl::string_view message);

// Hands a message to `input` or to the current ImGui context. It ignores one that makes no sense.
void HandlePageMessage(absl::string_view message, PageInput* input);

}  // namespace tracectl::gui
