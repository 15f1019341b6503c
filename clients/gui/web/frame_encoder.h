#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "clients/gui/platform/glyph_atlas.h"
#include "clients/gui/platform/shapes.h"
#include "imgui.h"

namespace tracectl::gui {

// Turns frames into the messages that painter.js reads; docs/web.md has their layout. Each builds
// on those before it, so use a new encoder for a new connection or a new atlas.
//
// A shape is placed relative to the one before it. A pan therefore leaves long runs of shapes as
// they were in the last frame, and a run is sent as a reference.
class FrameEncoder {
 public:
  // `width` and `height` are in the display's pixels. Empty if the picture has not changed.
  std::string Encode(const ImDrawData& frame, const GlyphAtlas& atlas, float scale, int width,
                     int height);

 private:
  friend class ShapeReader<FrameEncoder>;

  enum Kind { kRect, kGlyph, kCorner, kClip };
  // Kind, colour, width, height, u and v: what many shapes have in common. It is sent once.
  using Look = std::array<int32_t, 6>;
  // The look's number, x, y, and a rectangle's width.
  using Shape = std::array<int32_t, 4>;
  struct Pen {
    int32_t x = 0, y = 0;
  };

  void FillRect(const PixelRect& rect, ImU32 color);
  void DrawGlyph(const PixelRect& rect, int u, int v, ImU32 color);
  void FillTriangle(const Triangle& corners, const PixelRect& clip);
  int32_t NumberOf(const Look& look);
  void AppendShapes(size_t first, std::string* message) const;

  absl::flat_hash_map<Look, int32_t> look_numbers_;
  std::vector<Look> new_looks_;
  // Those of the last frame, then those of this one.
  std::vector<Shape> shapes_;
  int atlas_rows_sent_ = 0;
  PixelRect display_;
  PixelRect clip_;
  Pen pen_;
  Pen corner_pen_;
};

}  // namespace tracectl::gui
