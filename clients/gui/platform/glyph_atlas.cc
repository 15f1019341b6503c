#include "clients/gui/platform/glyph_atlas.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "clients/gui/platform/wide_characters.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

// Debian builds ImGui with 16-bit characters, and ImGui reserves the last.
constexpr int kCharacters = 0xFFFF;
constexpr ImWchar kEllipsis = 0x2026;

}  // namespace

absl::StatusOr<std::unique_ptr<GlyphAtlas>> GlyphAtlas::Create(std::span<const FontSpec> specs,
                                                               float scale) {
  const float largest = std::ranges::max(specs, {}, &FontSpec::size).size;
  const int width = static_cast<int>(largest * scale * 1.25F + 4) * kGlyphOversampling;
  std::unique_ptr<GlyphAtlas> atlas(new GlyphAtlas(scale, width));
  for (const FontSpec& spec : specs) RETURN_IF_ERROR(atlas->AddFont(spec));
  ImFontAtlas& imgui = *ImGui::GetIO().Fonts;
  imgui.Flags |= ImFontAtlasFlags_NoBakedLines;
  imgui.TexReady = true;
  return atlas;
}

absl::Status GlyphAtlas::AddFont(const FontSpec& spec) {
  Font font;
  ASSIGN_OR_RETURN(font.typeface, Typeface::Open(spec.pattern, spec.size * scale_));
  // This centres capitals, which are about 0.72 of the size tall, in the line.
  font.baseline = std::round((spec.line_height + 0.72F * spec.size) / 2 * scale_);
  ImFont* imgui = font.imgui = IM_NEW(ImFont);
  imgui->ContainerAtlas = ImGui::GetIO().Fonts;
  imgui->ContainerAtlas->Fonts.push_back(imgui);
  imgui->FontSize = spec.line_height;
  imgui->FallbackAdvanceX = spec.size;
  imgui->IndexAdvanceX.resize(kCharacters, spec.size);
  imgui->IndexLookup.resize(kCharacters);
  imgui->Glyphs.resize(kCharacters);
  const auto index = static_cast<float>(fonts_.size());
  for (int character = 0; character < kCharacters; ++character) {
    const auto code = static_cast<float>(-character);
    imgui->IndexLookup[character] = character;
    imgui->Glyphs[character] = {.Visible = 1,
                                .Codepoint = static_cast<unsigned>(character),
                                .AdvanceX = spec.size,
                                .X1 = spec.size,
                                .Y1 = spec.line_height,
                                .U0 = code,
                                .V0 = index,
                                .U1 = code,
                                .V1 = index};
  }
  for (ImWchar character = 0; character < 127; ++character) Load(font, character);
  Load(font, kEllipsis);
  imgui->FallbackChar = '?';
  imgui->FallbackGlyph = &imgui->Glyphs['?'];
  imgui->EllipsisChar = kEllipsis;
  fonts_.push_back(std::move(font));
  return absl::OkStatus();
}

void GlyphAtlas::Load(Font& font, ImWchar character) {
  const char32_t code_point = std::max(CodePointOf(character), U' ');
  // Such as the joiners and selectors that come with emoji.
  const bool unseen = utf8proc_get_property(static_cast<int>(code_point))->ignorable;
  std::optional<GlyphBitmap> found = unseen ? GlyphBitmap() : font.typeface->Render(code_point);
  if (!found) found = font.typeface->Render(0xFFFD);
  if (!found) found = font.typeface->Render('?');
  const GlyphBitmap bitmap = std::move(found).value_or(GlyphBitmap());

  // A blank pixel on each side lets a glyph that lies between pixels spill into both.
  const int width = std::min(bitmap.width + 2, width_ / kGlyphOversampling);
  const int top = height();
  coverage_.resize(coverage_.size() + static_cast<size_t>(bitmap.height) * width_);
  for (int y = 0; y < bitmap.height; ++y) {
    std::copy_n(bitmap.coverage.begin() + y * bitmap.width * kGlyphOversampling,
                (width - 2) * kGlyphOversampling,
                coverage_.begin() + (top + y) * width_ + kGlyphOversampling);
  }
  ImFontGlyph& glyph = font.imgui->Glyphs[character];
  glyph.Visible = bitmap.width > 0 && bitmap.height > 0;
  glyph.AdvanceX = font.imgui->IndexAdvanceX[character] = bitmap.advance / scale_;
  glyph.X0 = (bitmap.left - 1) / scale_;
  glyph.X1 = (bitmap.left - 1 + width) / scale_;
  glyph.Y0 = (font.baseline - bitmap.top) / scale_;
  glyph.Y1 = (font.baseline - bitmap.top + bitmap.height) / scale_;
  glyph.U0 = 0;
  glyph.U1 = width * kGlyphOversampling;
  glyph.V0 = top;
  glyph.V1 = top + bitmap.height;
}

bool GlyphAtlas::LoadMissing(const ImDrawData& frame) {
  bool loaded = false;
  for (const ImDrawList* list : ListsOf(frame)) {
    // A glyph has four vertices in a row, so this meets each.
    for (int i = 0; i < list->VtxBuffer.Size; i += 4) {
      const ImVec2 uv = list->VtxBuffer.Data[i].uv;
      if (uv.x > -1) continue;
      Font& font = fonts_[std::lround(uv.y)];
      const auto character = static_cast<ImWchar>(std::lround(-uv.x));
      if (font.imgui->Glyphs[character].U0 < 0) Load(font, character);
      loaded = true;
    }
  }
  return loaded;
}

}  // namespace tracectl::gui
