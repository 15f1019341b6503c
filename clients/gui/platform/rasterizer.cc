#include "clients/gui/platform/rasterizer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "clients/gui/platform/shapes.h"

namespace tracectl::gui {
namespace {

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

// web/painter.js does the same in a browser.
class Rasterizer {
 public:
  Rasterizer(const GlyphAtlas& atlas, const Image& target) : atlas_(atlas), target_(target) {}

  void FillRect(const PixelRect& rect, ImU32 color) {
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

  void DrawGlyph(const PixelRect& rect, int u, int v, ImU32 color) {
    const uint32_t rgb = RgbOf(color);
    const uint32_t alpha = AlphaOf(color) + 1;
    const int columns = rect.width();
    for (int y = 0; y < rect.height(); ++y) {
      const uint8_t* samples = atlas_.Row(v + y) + u;
      uint32_t* row = target_.Row(rect.top + y) + rect.left;
      for (int x = 0; x < columns; ++x) {
        row[x] = BlendPixel(row[x], rgb, samples[x * kGlyphOversampling] * alpha >> 8);
      }
    }
  }

  // The interface's only gradients fade one colour out, so a triangle takes the colour of its most
  // opaque corner and varies just the alpha.
  void FillTriangle(const Triangle& v, const PixelRect& clip) {
    const ImU32 color = std::max({v[0].col, v[1].col, v[2].col});
    const bool plain = v[0].col == v[1].col && v[0].col == v[2].col;
    const Ramp alpha = AlphaRamp(v);
    const int middle = PixelAfter(v[1].pos.y);
    const int bottom = std::min(PixelAfter(v[2].pos.y), clip.bottom);
    for (int y = std::max(PixelAfter(v[0].pos.y), clip.top); y < bottom; ++y) {
      const float centre = y + 0.5F;
      const float along = EdgeX(v[0].pos, v[2].pos, centre);
      const float across =
          y < middle ? EdgeX(v[0].pos, v[1].pos, centre) : EdgeX(v[1].pos, v[2].pos, centre);
      const int left = std::max(PixelAfter(std::min(along, across)), clip.left);
      const int right = std::min(PixelAfter(std::max(along, across)), clip.right);
      uint32_t* row = target_.Row(y);
      if (plain) FillSpan(row, left, right, color);
      for (int x = left; !plain && x < right; ++x) {
        row[x] =
            BlendPixel(row[x], RgbOf(color), alpha.At(x + 0.5F - v[0].pos.x, centre - v[0].pos.y));
      }
    }
  }

 private:
  // Where the edge from `upper` to `lower` crosses `y`. Two triangles that share an edge get the
  // same answer, so they neither overlap nor leave a seam.
  static float EdgeX(ImVec2 upper, ImVec2 lower, float y) {
    return upper.x +
           (lower.x - upper.x) * std::clamp((y - upper.y) / (lower.y - upper.y), 0.0F, 1.0F);
  }

  // Positions count from the first corner.
  static Ramp AlphaRamp(const Triangle& v) {
    const ImVec2 p(v[1].pos.x - v[0].pos.x, v[1].pos.y - v[0].pos.y);
    const ImVec2 q(v[2].pos.x - v[0].pos.x, v[2].pos.y - v[0].pos.y);
    const float area = p.x * q.y - p.y * q.x;
    const auto base = static_cast<float>(AlphaOf(v[0].col));
    if (std::abs(area) < 1e-6F) return {base, 0, 0};
    const float to_p = static_cast<float>(AlphaOf(v[1].col)) - base;
    const float to_q = static_cast<float>(AlphaOf(v[2].col)) - base;
    return {base, (to_p * q.y - to_q * p.y) / area, (to_q * p.x - to_p * q.x) / area};
  }

  const GlyphAtlas& atlas_;
  const Image target_;
};

}  // namespace

void Rasterize(const ImDrawData& frame, const GlyphAtlas& atlas, float scale, const Image& target) {
  Rasterizer rasterizer(atlas, target);
  ShapeReader(atlas, scale, &rasterizer).Read(frame, {0, 0, target.width, target.height});
}

}  // namespace tracectl::gui
