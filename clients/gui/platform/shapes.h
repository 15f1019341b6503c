#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "clients/gui/platform/glyph_atlas.h"
#include "imgui.h"

namespace tracectl::gui {

// The pixels [left, right) x [top, bottom).
struct PixelRect {
  bool operator==(const PixelRect&) const = default;
  int width() const { return right - left; }
  int height() const { return bottom - top; }
  bool empty() const { return left >= right || top >= bottom; }
  PixelRect Within(const PixelRect& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }

  int left = 0, top = 0, right = 0, bottom = 0;
};

// How far from the origin a position can lie, in pixels.
inline constexpr float kFarthestPixel = 1 << 20;

// The first pixel whose centre lies past `position`, or 0. The bias keeps edges that fall on
// centres, as they do at a scale of 1.5, from going either way by rounding errors.
inline int PixelAfter(float position) {
  return static_cast<int>(std::clamp(position + 0.51F, 0.0F, kFarthestPixel));
}

// The corners from the top down, in the display's pixels.
using Triangle = std::array<ImDrawVert, 3>;

// Reads ImGui's lists as the three shapes that a display has to draw, and hands them to `Sink`:
//
//   void FillRect(const PixelRect& rect, ImU32 color);
//   // (u, v) is the atlas's sample for the first pixel.
//   void DrawGlyph(const PixelRect& rect, int u, int v, ImU32 color);
//   void FillTriangle(const Triangle& corners, const PixelRect& clip);
//
// Rectangles and glyphs come clipped, and are never empty.
template <typename Sink>
class ShapeReader {
 public:
  // `scale` is the display's pixels for each of the interface's.
  ShapeReader(const GlyphAtlas& atlas, float scale, Sink* sink)
      : atlas_(atlas), scale_(scale), sink_(*sink) {}

  void Read(const ImDrawData& frame, const PixelRect& display) {
    for (const ImDrawList* list : ListsOf(frame)) {
      for (const ImDrawCmd& command : list->CmdBuffer) {
        const ImVec4& clip = command.ClipRect;
        clip_ = PixelsOf({clip.x, clip.y}, {clip.z, clip.w}).Within(display);
        if (!clip_.empty()) Read(*list, command);
      }
    }
  }

 private:
  void Read(const ImDrawList& list, const ImDrawCmd& command) {
    const ImDrawVert* vertices = list.VtxBuffer.Data + command.VtxOffset;
    const ImDrawIdx* index = list.IdxBuffer.Data + command.IdxOffset;
    const ImDrawIdx* end = index + command.ElemCount;
    while (index < end) {
      const ImDrawVert& a = vertices[index[0]];
      const ImDrawVert& b = vertices[index[1]];
      const ImDrawVert& c = vertices[index[2]];
      if (end - index >= 6 && index[3] == index[0] && index[4] == index[2] &&
          IsPlainRect(a, b, c, vertices[index[5]])) {
        a.uv.y == c.uv.y ? ReadRect(a, c) : ReadGlyph(a, c);
        index += 6;
      } else {
        ReadTriangle({a, b, c});
        index += 3;
      }
    }
  }

  // Whether the corners, clockwise from the top left, make an upright rectangle of one colour.
  static bool IsPlainRect(const ImDrawVert& a, const ImDrawVert& b, const ImDrawVert& c,
                          const ImDrawVert& d) {
    return a.pos.y == b.pos.y && b.pos.x == c.pos.x && c.pos.y == d.pos.y && d.pos.x == a.pos.x &&
           a.pos.x <= c.pos.x && a.pos.y <= c.pos.y && a.col == b.col && a.col == c.col &&
           a.col == d.col;
  }

  PixelRect PixelsOf(ImVec2 min, ImVec2 max) const {
    return {PixelAfter(min.x * scale_), PixelAfter(min.y * scale_), PixelAfter(max.x * scale_),
            PixelAfter(max.y * scale_)};
  }

  void ReadRect(const ImDrawVert& min, const ImDrawVert& max) {
    const PixelRect rect = PixelsOf(min.pos, max.pos).Within(clip_);
    // A placeholder for a glyph draws nothing.
    if (!rect.empty() && min.uv.x >= 0) sink_.FillRect(rect, min.col);
  }

  void ReadGlyph(const ImDrawVert& min, const ImDrawVert& max) {
    PixelRect rect = PixelsOf(min.pos, max.pos).Within(clip_);
    const auto u =
        static_cast<int>(min.uv.x + (rect.left + 0.5F - min.pos.x * scale_) * kGlyphOversampling);
    const auto v = static_cast<int>(std::floor(min.uv.y + rect.top + 0.49F - min.pos.y * scale_));
    if (u < 0 || u >= atlas_.width() || v < 0) return;
    const int columns = (atlas_.width() - u - 1) / kGlyphOversampling + 1;
    rect = rect.Within({0, 0, rect.left + columns, rect.top + atlas_.height() - v});
    if (!rect.empty()) sink_.DrawGlyph(rect, u, v, min.col);
  }

  void ReadTriangle(Triangle v) {
    for (ImDrawVert& corner : v) corner.pos = {corner.pos.x * scale_, corner.pos.y * scale_};
    for (const int i : {0, 1, 0}) {
      if (v[i].pos.y > v[i + 1].pos.y) std::swap(v[i], v[i + 1]);
    }
    const auto [left, right] = std::minmax({v[0].pos.x, v[1].pos.x, v[2].pos.x});
    const PixelRect box{PixelAfter(left), PixelAfter(v[0].pos.y), PixelAfter(right),
                        PixelAfter(v[2].pos.y)};
    if (!box.Within(clip_).empty()) sink_.FillTriangle(v, clip_);
  }

  const GlyphAtlas& atlas_;
  const float scale_;
  Sink& sink_;
  PixelRect clip_;
};

}  // namespace tracectl::gui
