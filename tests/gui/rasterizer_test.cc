#include "clients/gui/platform/rasterizer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "absl/functional/function_ref.h"
#include "clients/gui/platform/glyph_atlas.h"
#include "gtest/gtest.h"
#include "imgui.h"
#include "tests/support/status_matchers.h"

namespace tracectl::gui {
namespace {

constexpr int kSide = 64;

class RasterizerTest : public testing::Test {
 protected:
  void SetUp() override {
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetIO().DisplaySize = {kSide, kSide};
    constexpr FontSpec kSpecs[] = {{"sans-serif", 16, 20}};
    ASSERT_OK_AND_ASSIGN(atlas_, GlyphAtlas::Create(kSpecs, 1));
  }
  void TearDown() override { ImGui::DestroyContext(); }

  std::vector<uint32_t> Paint(absl::FunctionRef<void(ImDrawList&)> draw) {
    ImGui::NewFrame();
    draw(*ImGui::GetBackgroundDrawList());
    ImGui::Render();
    loaded_glyphs_ = atlas_->LoadMissing(*ImGui::GetDrawData());
    std::vector<uint32_t> pixels(size_t{kSide} * kSide);
    Rasterize(*ImGui::GetDrawData(), *atlas_, 1, {pixels.data(), kSide, kSide, kSide});
    return pixels;
  }

  std::vector<uint32_t> PaintText(const char* text) {
    return Paint([&](ImDrawList& list) { list.AddText({4, 4}, IM_COL32_WHITE, text); });
  }

  std::unique_ptr<GlyphAtlas> atlas_;
  bool loaded_glyphs_ = false;
};

// How far `point` lies left of the line from `a` to `b`.
float Side(ImVec2 a, ImVec2 b, ImVec2 point) {
  return ((b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)) /
         std::hypot(b.x - a.x, b.y - a.y);
}

TEST_F(RasterizerTest, ATriangleCoversThePixelsWhoseCentresItHolds) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> anywhere(-30, kSide + 30);
  for (int trial = 0; trial < 60; ++trial) {
    ImVec2 v[3];
    for (ImVec2& corner : v) corner = {anywhere(random), anywhere(random)};
    const std::vector<uint32_t> pixels = Paint([&](ImDrawList& list) {
      list.Flags &= ~ImDrawListFlags_AntiAliasedFill;
      list.AddTriangleFilled(v[0], v[1], v[2], IM_COL32(1, 2, 3, 255));
    });
    for (int i = 0; i < kSide * kSide; ++i) {
      const int row = i / kSide;
      const ImVec2 centre(i % kSide + 0.5F, row + 0.5F);
      const auto [low, high] = std::minmax(
          {Side(v[0], v[1], centre), Side(v[1], v[2], centre), Side(v[2], v[0], centre)});
      if (std::min(std::abs(low), std::abs(high)) < 0.05F) continue;
      ASSERT_EQ(pixels[i], low > 0 || high < 0 ? 0x010203U : 0U)
          << "trial " << trial << " pixel " << i;
    }
  }
}

TEST_F(RasterizerTest, ATranslucentShapeHasNoSeams) {
  const std::vector<uint32_t> pixels = Paint(
      [](ImDrawList& list) { list.AddCircleFilled({32, 32}, 60, IM_COL32(200, 100, 0, 128), 17); });
  EXPECT_EQ(std::ranges::count(pixels, 0x643200U), kSide * kSide);
}

TEST_F(RasterizerTest, RectanglesAreClipped) {
  const std::vector<uint32_t> pixels = Paint([](ImDrawList& list) {
    list.PushClipRect({10, 20}, {13, 25});
    list.AddRectFilled({-1e9, -1e9}, {1e9, 1e9}, IM_COL32_WHITE);
    list.PopClipRect();
  });
  EXPECT_EQ(std::ranges::count(pixels, 0xFFFFFFU), 15);
  EXPECT_EQ(pixels[20 * kSide + 10], 0xFFFFFFU);
}

TEST_F(RasterizerTest, ChineseGlyphsLoadWhenFirstDrawn) {
  PaintText("训练");
  EXPECT_TRUE(loaded_glyphs_);
  const std::vector<uint32_t> training = PaintText("训练");
  EXPECT_FALSE(loaded_glyphs_);
  EXPECT_GT(std::ranges::count_if(training, [](uint32_t pixel) { return pixel != 0; }), 150);
  // Two boxes for missing glyphs would look alike.
  EXPECT_NE(PaintText("练训"), training);
}

TEST_F(RasterizerTest, EmojiHaveGlyphsOfTheirOwnAndTheirSelectorsNone) {
  PaintText("🚀🔥\uFE0F\uFFFD");
  EXPECT_NE(PaintText("🚀"), PaintText("🔥"));
  EXPECT_NE(PaintText("🚀"), PaintText("\uFFFD"));
  EXPECT_EQ(PaintText("🚀\uFE0Fa"), PaintText("🚀a"));
}

}  // namespace
}  // namespace tracectl::gui
