#include "clients/gui/platform/typeface.h"

#include <fontconfig/fontconfig.h>
#include <freetype/freetype.h>
#include <freetype/ftlcdfil.h>

#include <cmath>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace tracectl::gui {

absl::StatusOr<std::unique_ptr<Typeface>> Typeface::Open(const std::string& pattern,
                                                         float size_px) {
  std::unique_ptr<Typeface> typeface(new Typeface(size_px));
  FcPattern* wanted = FcNameParse(reinterpret_cast<const FcChar8*>(pattern.c_str()));
  FcPatternAddBool(wanted, FC_SCALABLE, FcTrue);
  FcConfigSubstitute(nullptr, wanted, FcMatchPattern);
  FcDefaultSubstitute(wanted);
  FcResult result = FcResultMatch;
  typeface->fonts_ = FcFontSort(nullptr, wanted, /*trim=*/FcTrue, nullptr, &result);
  FcPatternDestroy(wanted);
  if (typeface->fonts_ != nullptr && FT_Init_FreeType(&typeface->library_) == 0) {
    // With this filter, each of a pixel's three LCD samples covers one whole pixel around it.
    FT_Library_SetLcdFilter(typeface->library_, FT_LCD_FILTER_LIGHT);
    typeface->faces_.resize(typeface->fonts_->nfont);
    if (typeface->Render('A')) return typeface;
  }
  return absl::NotFoundError(
      "this machine has no fonts; install some, such as the packages fonts-inter and "
      "fonts-noto-cjk, or put a font file in ~/.fonts");
}

Typeface::~Typeface() {
  if (library_ != nullptr) FT_Done_FreeType(library_);
  if (fonts_ != nullptr) FcFontSetDestroy(fonts_);
}

FT_Face Typeface::FaceAt(int index) {
  FT_Face& face = faces_[index];
  if (face != nullptr) return face;
  FcChar8* file = nullptr;
  int index_in_file = 0;
  FcPatternGetInteger(fonts_->fonts[index], FC_INDEX, 0, &index_in_file);
  if (FcPatternGetString(fonts_->fonts[index], FC_FILE, 0, &file) != FcResultMatch ||
      FT_New_Face(library_, reinterpret_cast<const char*>(file), index_in_file, &face) != 0) {
    return face = nullptr;
  }
  FT_Set_Char_Size(face, 0, std::lround(size_px_ * 64), 72, 72);
  return face;
}

std::optional<GlyphBitmap> Typeface::Render(char32_t character) {
  for (int i = 0; i < fonts_->nfont; ++i) {
    FcCharSet* characters = nullptr;
    FcPatternGetCharSet(fonts_->fonts[i], FC_CHARSET, 0, &characters);
    if (characters == nullptr || !FcCharSetHasChar(characters, character)) continue;
    FT_Face face = FaceAt(i);
    if (face == nullptr ||
        FT_Load_Char(face, character, FT_LOAD_TARGET_LIGHT | FT_LOAD_NO_BITMAP) != 0 ||
        FT_Render_Glyph(face->glyph, FT_RENDER_MODE_LCD) != 0 ||
        face->glyph->bitmap.pixel_mode != FT_PIXEL_MODE_LCD) {
      continue;
    }
    const FT_Bitmap& bitmap = face->glyph->bitmap;
    GlyphBitmap glyph{.advance = static_cast<float>(face->glyph->linearHoriAdvance) / 65536,
                      .left = face->glyph->bitmap_left,
                      .top = face->glyph->bitmap_top,
                      .width = static_cast<int>(bitmap.width) / kGlyphOversampling,
                      .height = static_cast<int>(bitmap.rows)};
    for (int y = 0; y < glyph.height; ++y) {
      const unsigned char* row = bitmap.buffer + static_cast<ptrdiff_t>(y) * bitmap.pitch;
      glyph.coverage.insert(glyph.coverage.end(), row, row + bitmap.width);
    }
    return glyph;
  }
  return std::nullopt;
}

}  // namespace tracectl::gui
