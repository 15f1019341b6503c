#pragma once

#include <array>
#include <cstdint>

#include "imgui.h"

namespace tracectl::gui {

// In the order in which the application adds the fonts.
enum class FontRole { kRegular, kBold, kSmall, kMono };

ImFont* Font(FontRole role);

// Makes a font current until the end of the scope.
class ScopedFont {
 public:
  explicit ScopedFont(FontRole role) { ImGui::PushFont(Font(role)); }
  ScopedFont(const ScopedFont&) = delete;
  ScopedFont& operator=(const ScopedFont&) = delete;
  ~ScopedFont() { ImGui::PopFont(); }
};

struct Theme {
  // The colour of every event with EventName::color_seed `seed`.
  ImU32 EventColor(uint32_t seed) const { return events[seed % events.size()]; }

  bool dark;
  ImU32 canvas;   // Behind the tracks.
  ImU32 surface;  // Toolbars, track names and panels.
  ImU32 heading;  // A group's row.
  ImU32 control;  // Buttons and fields.
  ImU32 hovered;
  ImU32 popup;
  ImU32 border;
  ImU32 grid;
  ImU32 text;
  ImU32 dim_text;
  ImU32 faint_text;
  ImU32 event_text;
  ImU32 accent;
  ImU32 good;
  ImU32 warning;
  ImU32 error;
  std::array<ImU32, 36> events;
};

const Theme& CurrentTheme();

// Also restyles the current ImGui context.
void SetTheme(bool dark);

// `share` of the way from `from` to `to`, and opaque.
ImU32 Mix(ImU32 from, ImU32 to, float share);

ImU32 WithAlpha(ImU32 color, float alpha);

}  // namespace tracectl::gui
