#include "tests/bench/gui/sdl_baseline.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "SDL_render.h"
#include "absl/status/status.h"
#include "tests/bench/timing.h"

namespace tracectl::gui {
namespace {

void RequireSdl(bool succeeded) {
  if (!succeeded) Require(absl::InternalError(SDL_GetError()));
}

SDL_Texture* TextureOf(const GlyphAtlas& atlas, SDL_Renderer* renderer) {
  std::vector<uint32_t> texels;
  for (int y = 0; y < atlas.height(); ++y) {
    for (int x = 0; x < atlas.width(); ++x)
      texels.push_back(uint32_t{atlas.Row(y)[x]} << 24 | 0xFFFFFF);
  }
  SDL_Texture* texture = SDL_CreateTexture(renderer, SDL_PIXELFORMAT_ARGB8888,
                                           SDL_TEXTUREACCESS_STATIC, atlas.width(), atlas.height());
  RequireSdl(SDL_UpdateTexture(texture, nullptr, texels.data(), atlas.width() * 4) == 0);
  SDL_SetTextureBlendMode(texture, SDL_BLENDMODE_BLEND);
  return texture;
}

void DrawWithSdl(const ImDrawList& list, std::span<const ImDrawVert> vertices,
                 SDL_Renderer* renderer, SDL_Texture* texture) {
  constexpr int kStride = sizeof(ImDrawVert);
  for (const ImDrawCmd& command : list.CmdBuffer) {
    const ImVec4& clip = command.ClipRect;
    const SDL_Rect rect{static_cast<int>(clip.x), static_cast<int>(clip.y),
                        static_cast<int>(clip.z - clip.x), static_cast<int>(clip.w - clip.y)};
    if (command.ElemCount == 0 || SDL_RectEmpty(&rect)) continue;
    SDL_RenderSetClipRect(renderer, &rect);
    const ImDrawVert& first = vertices[command.VtxOffset];
    // SDL checks every vertex that it is given, so it gets no more than the indexes reach.
    const std::span indexes(list.IdxBuffer.Data + command.IdxOffset, command.ElemCount);
    RequireSdl(SDL_RenderGeometryRaw(renderer, texture, &first.pos.x, kStride,
                                     reinterpret_cast<const SDL_Color*>(&first.col), kStride,
                                     &first.uv.x, kStride, std::ranges::max(indexes) + 1,
                                     indexes.data(), static_cast<int>(indexes.size()),
                                     sizeof(ImDrawIdx)) == 0);
  }
}

}  // namespace

double SdlPaintSeconds(const ImDrawData& frame, const GlyphAtlas& atlas, const Image& target) {
  SDL_Surface* surface = SDL_CreateRGBSurfaceWithFormatFrom(
      target.pixels, target.width, target.height, 32, target.stride * 4, SDL_PIXELFORMAT_RGB888);
  SDL_Renderer* renderer = SDL_CreateSoftwareRenderer(surface);
  SDL_Texture* texture = TextureOf(atlas, renderer);
  double seconds = 0;
  for (const ImDrawList* list : ListsOf(frame)) {
    std::vector<ImDrawVert> vertices(list->VtxBuffer.begin(), list->VtxBuffer.end());
    for (ImDrawVert& vertex : vertices) {
      vertex.uv = {vertex.uv.x / atlas.width(), vertex.uv.y / atlas.height()};
    }
    seconds += MedianSeconds(5, [&] {
      DrawWithSdl(*list, vertices, renderer, texture);
      SDL_RenderFlush(renderer);
    });
  }
  SDL_DestroyRenderer(renderer);
  SDL_FreeSurface(surface);
  return seconds;
}

}  // namespace tracectl::gui
