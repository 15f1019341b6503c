#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/gui/platform/typeface.h"
#include "imgui.h"

namespace tracectl::gui {

// ImGui's versions keep them in different kinds of array.
inline std::span<ImDrawList* const> ListsOf(const ImDrawData& frame) {
  if (frame.CmdListsCount == 0) return {};
  return {&frame.CmdLists[0], static_cast<size_t>(frame.CmdListsCount)};
}

// Lengths are in the interface's pixels.
struct FontSpec {
  const char* pattern;  // In fontconfig's syntax.
  float size;
  float line_height;
};

// Gives ImGui fonts whose glyphs are rendered when they are first drawn. ImGui 1.86 wants them all
// beforehand, which for CJK takes 180 MB and several seconds.
//
// Every character starts as a placeholder whose texture coordinates are minus its code point and
// its font's index. So whichever widget draws it, it can be found in the frame's vertices.
//
// Other texture coordinates count samples of one tall image, which therefore can grow.
class GlyphAtlas {
 public:
  // Adds the fonts to the current ImGui context, in order. `scale` is the display's pixels for each
  // of the interface's.
  static absl::StatusOr<std::unique_ptr<GlyphAtlas>> Create(std::span<const FontSpec> specs,
                                                            float scale);

  // Renders the glyphs that `frame` has placeholders for. If there were any, it returns true, and
  // the frame should be built again.
  bool LoadMissing(const ImDrawData& frame);

  int width() const { return width_; }
  int height() const { return static_cast<int>(coverage_.size()) / width_; }
  const uint8_t* Row(int y) const { return &coverage_[static_cast<size_t>(y) * width_]; }

 private:
  struct Font {
    std::unique_ptr<Typeface> typeface;
    ImFont* imgui = nullptr;  // The ImGui context owns it.
    float baseline = 0;
  };

  GlyphAtlas(float scale, int width) : scale_(scale), width_(width), coverage_(width, 255) {}

  absl::Status AddFont(const FontSpec& spec);
  void Load(Font& font, ImWchar character);

  const float scale_;
  const int width_;
  std::vector<uint8_t> coverage_;
  std::vector<Font> fonts_;
};

}  // namespace tracectl::gui
