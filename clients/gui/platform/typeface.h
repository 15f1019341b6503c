#pragma once

#include <fontconfig/fontconfig.h>
#include <freetype/freetype.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tracectl::gui {

// Glyphs have this many samples across each pixel, so that text keeps its spacing at any position.
inline constexpr int kGlyphOversampling = 3;

// Lengths are in the display's pixels.
struct GlyphBitmap {
  float advance = 0;
  int left = 0;  // From the pen.
  int top = 0;   // Above the baseline.
  int width = 0;
  int height = 0;
  // Rows of width * kGlyphOversampling samples, from 0 to 255.
  std::vector<uint8_t> coverage;
};

// The system's best font for a description, backed by its other fonts for characters that it lacks.
// A font's file is opened when a character first needs it.
class Typeface {
 public:
  // `pattern` is in fontconfig's syntax, such as "Inter,sans-serif:bold".
  static absl::StatusOr<std::unique_ptr<Typeface>> Open(const std::string& pattern, float size_px);

  Typeface(const Typeface&) = delete;
  Typeface& operator=(const Typeface&) = delete;
  ~Typeface();

  // Unset if no font has the character.
  std::optional<GlyphBitmap> Render(char32_t character);

 private:
  explicit Typeface(float size_px) : size_px_(size_px) {}

  FT_Face FaceAt(int index);

  const float size_px_;
  FcFontSet* fonts_ = nullptr;
  FT_Library library_ = nullptr;
  // One for each of `fonts_`; the library owns them.
  std::vector<FT_Face> faces_;
};

}  // namespace tracectl::gui
