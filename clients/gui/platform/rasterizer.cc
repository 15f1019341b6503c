#include "clients/gui/platform/rasterizer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

namespace tracectl::gui {
namespace {

// The pixels [left, right) x [top, bottom).
struct PixelRect {
  bool empty() const { return left >= right || top >= bottom; }
  PixelRect Within(const PixelRect& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }

  int left, top, right, bottom;
};

// The first pixel whose centre lies past `position`, or 0. The bias keeps edges that fall on
// centres, as they do at a scale of 1.5, from going either way by rounding errors.
int PixelAfter(float position) {
  constexpr float kFar = 1 << 20;
  return static_cast<int>(std::clamp(position + 0.51F, 0.0F, kFar));
}

// From ImGui's 0xAABBGGRR.
uint32_t RgbOf(ImU32 color) { return __builtin_bswap32(color) >> 8; }
uint32_t AlphaOf(ImU32 color) { return color >> IM_COL32_A_SHIFT; }

// `alpha` is from 0 to 255. Red and blue share one multiplication.
uint32_t BlendPixel(uint32_t below, uint32_t rgb, uint32_t alpha) {
  alpha += alpha >> 7;
  const uint32_t red_blue = (rgb & 0xFF00FF) * alpha + (below & 0xFF00FF) * (256 - alpha);
  const uint32_t green = (rgb & 0xFF00) * alpha + (below & 0xFF00) * (256 - alpha);
  return ((red_blue & 0xFF00FF00) | (green & 0xFF0000)) >> 8;
}

void FillSpan(uint32_t* row, int left, int right, ImU32 color) {
  const uint32_t rgb = RgbOf(color);
  const uint32_t alpha = AlphaOf(color);
  if (alpha == 255) {
    for (int x = left; x < right; ++x) row[x] = rgb;
  } else {
    for (int x = left; x < right; ++x) row[x] = BlendPixel(row[x], rgb, alpha);
  }
}

// An alpha that changes evenly over a triangle.
struct Ramp {
  uint32_t At(float x, float y) const {
    return static_cast<uint32_t>(std::clamp(base + per_x * x + per_y * y, 0.0F, 255.0F));
  }

  float base, per_x, per_y;
};

class Rasterizer {
 public:
  Rasterizer(const GlyphAtlas& atlas, float scale, const Image& target)
      : atlas_(atlas), scale_(scale), target_(target) {}

  void Draw(const ImDrawList& list, const ImDrawCmd& command) {
    const ImVec4& clip = command.ClipRect;
    clip_ =
        PixelsOf({clip.x, clip.y}, {clip.z, clip.w}).Within({0, 0, target_.width, target_.height});
    if (clip_.empty()) return;
    const ImDrawVert* vertices = list.VtxBuffer.Data + command.VtxOffset;
    const ImDrawIdx* index = list.IdxBuffer.Data + command.IdxOffset;
    const ImDrawIdx* end = index + command.ElemCount;
    while (index < end) {
      const ImDrawVert& a = vertices[index[0]];
      const ImDrawVert& b = vertices[index[1]];
      const ImDrawVert& c = vertices[index[2]];
      if (end - index >= 6 && index[3] == index[0] && index[4] == index[2] &&
          IsPlainRect(a, b, c, vertices[index[5]])) {
        a.uv.y == c.uv.y ? FillRect(a, c) : DrawGlyph(a, c);
        index += 6;
      } else {
        FillTriangle({a, b, c});
        index += 3;
      }
    }
  }

 private:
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

  void FillRect(const ImDrawVert& min, const ImDrawVert& max) {
    const PixelRect rect = PixelsOf(min.pos, max.pos).Within(clip_);
    // A placeholder for a glyph draws nothing.
    if (rect.empty() || min.uv.x < 0) return;
    const ImU32 color = min.col;
    const int stride = target_.stride;
    if (rect.right - rect.left > 4 || AlphaOf(color) != 255) {
      for (int y = rect.top; y < rect.bottom; ++y) {
        FillSpan(target_.Row(y), rect.left, rect.right, color);
      }
      return;
    }
    // Most slices are slivers, for which a loop along each row would be all overhead.
    for (int x = rect.left; x < rect.right; ++x) {
      uint32_t* pixel = target_.Row(rect.top) + x;
      for (int y = rect.top; y < rect.bottom; ++y, pixel += stride) *pixel = RgbOf(color);
    }
  }

  void DrawGlyph(const ImDrawVert& min, const ImDrawVert& max) {
    const PixelRect rect = PixelsOf(min.pos, max.pos).Within(clip_);
    // The atlas's sample for the first pixel.
    const auto first_u =
        static_cast<int>(min.uv.x + (rect.left + 0.5F - min.pos.x * scale_) * kGlyphOversampling);
    const auto first_v =
        static_cast<int>(std::floor(min.uv.y + rect.top + 0.49F - min.pos.y * scale_));
    const int columns =
        std::min(rect.right - rect.left, (atlas_.width() - first_u - 1) / kGlyphOversampling + 1);
    const int rows = std::min(rect.bottom - rect.top, atlas_.height() - first_v);
    if (first_u < 0 || first_u >= atlas_.width() || first_v < 0) return;
    const uint32_t rgb = RgbOf(min.col);
    const uint32_t alpha = AlphaOf(min.col) + 1;
    for (int y = 0; y < rows; ++y) {
      const uint8_t* samples = atlas_.Row(first_v + y) + first_u;
      uint32_t* row = target_.Row(rect.top + y) + rect.left;
      for (int x = 0; x < columns; ++x) {
        row[x] = BlendPixel(row[x], rgb, samples[x * kGlyphOversampling] * alpha >> 8);
      }
    }
  }

  // Where the edge from `upper` to `lower` crosses `y`. Two triangles that share an edge get the
  // same answer, so they neither overlap nor leave a seam.
  static float EdgeX(ImVec2 upper, ImVec2 lower, float y) {
    return upper.x +
           (lower.x - upper.x) * std::clamp((y - upper.y) / (lower.y - upper.y), 0.0F, 1.0F);
  }

  // Positions count from the first corner.
  static Ramp AlphaRamp(const std::array<ImDrawVert, 3>& v) {
    const ImVec2 p(v[1].pos.x - v[0].pos.x, v[1].pos.y - v[0].pos.y);
    const ImVec2 q(v[2].pos.x - v[0].pos.x, v[2].pos.y - v[0].pos.y);
    const float area = p.x * q.y - p.y * q.x;
    const auto base = static_cast<float>(AlphaOf(v[0].col));
    if (std::abs(area) < 1e-6F) return {base, 0, 0};
    const float to_p = static_cast<float>(AlphaOf(v[1].col)) - base;
    const float to_q = static_cast<float>(AlphaOf(v[2].col)) - base;
    return {base, (to_p * q.y - to_q * p.y) / area, (to_q * p.x - to_p * q.x) / area};
  }

  // The interface's only gradients fade one colour out, so a triangle takes the colour of its most
  // opaque corner and varies just the alpha.
  void FillTriangle(std::array<ImDrawVert, 3> v) {
    for (ImDrawVert& corner : v) corner.pos = {corner.pos.x * scale_, corner.pos.y * scale_};
    for (const int i : {0, 1, 0}) {
      if (v[i].pos.y > v[i + 1].pos.y) std::swap(v[i], v[i + 1]);
    }
    const ImU32 color = std::max({v[0].col, v[1].col, v[2].col});
    const bool plain = v[0].col == v[1].col && v[0].col == v[2].col;
    const Ramp alpha = AlphaRamp(v);
    const int middle = PixelAfter(v[1].pos.y);
    const int bottom = std::min(PixelAfter(v[2].pos.y), clip_.bottom);
    for (int y = std::max(PixelAfter(v[0].pos.y), clip_.top); y < bottom; ++y) {
      const float centre = y + 0.5F;
      const float along = EdgeX(v[0].pos, v[2].pos, centre);
      const float across =
          y < middle ? EdgeX(v[0].pos, v[1].pos, centre) : EdgeX(v[1].pos, v[2].pos, centre);
      const int left = std::max(PixelAfter(std::min(along, across)), clip_.left);
      const int right = std::min(PixelAfter(std::max(along, across)), clip_.right);
      uint32_t* row = target_.Row(y);
      if (plain) FillSpan(row, left, right, color);
      for (int x = left; !plain && x < right; ++x) {
        row[x] =
            BlendPixel(row[x], RgbOf(color), alpha.At(x + 0.5F - v[0].pos.x, centre - v[0].pos.y));
      }
    }
  }

  const GlyphAtlas& atlas_;
  const float scale_;
  const Image target_;
  PixelRect clip_{};
};

}  // namespace

void Rasterize(const ImDrawData& frame, const GlyphAtlas& atlas, float scale, const Image& target) {
  Rasterizer rasterizer(atlas, scale, target);
  for (const ImDrawList* list : std::span(frame.CmdLists, frame.CmdListsCount)) {
    for (const ImDrawCmd& command : list->CmdBuffer) rasterizer.Draw(*list, command);
  }
}

}  // namespace tracectl::gui
