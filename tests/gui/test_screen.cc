#include "tests/gui/test_screen.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/gui/platform/keyboard.h"
#include "imgui_internal.h"
#include "tests/support/process.h"

namespace tracectl::gui {
namespace {

// By the corners of their pictures in the atlas.
using GlyphsByUv = absl::flat_hash_map<std::array<float, 4>, const ImFontGlyph*>;

GlyphsByUv LoadedGlyphs() {
  GlyphsByUv glyphs;
  for (const ImFont* font : ImGui::GetIO().Fonts->Fonts) {
    for (const ImFontGlyph& glyph : font->Glyphs) {
      if (glyph.Visible && glyph.U1 > glyph.U0)
        glyphs[{glyph.U0, glyph.V0, glyph.U1, glyph.V1}] = &glyph;
    }
  }
  return glyphs;
}

bool IsUnderPopup(const ImDrawList& list, ImVec2 point) {
  return std::ranges::any_of(ImGui::GetCurrentContext()->OpenPopupStack, [&](const auto& popup) {
    // A child window's name starts with its parent's.
    return popup.Window != nullptr && popup.Window->Active &&
           absl::StartsWith(list._OwnerName, "tracectl") && popup.Window->Rect().Contains(point);
  });
}

// By their first vertex. That is the order in which they were drawn, which tables do not keep.
std::map<size_t, const ImFontGlyph*> VisibleGlyphs(const ImDrawList& list, const GlyphsByUv& all) {
  std::map<size_t, const ImFontGlyph*> visible;
  for (const ImDrawCmd& command : list.CmdBuffer) {
    for (unsigned i = 0; i < command.ElemCount; i += 3) {
      const ImDrawIdx* corners = &list.IdxBuffer[static_cast<int>(command.IdxOffset + i)];
      // A glyph's first triangle runs from its top left to its bottom right.
      const ImDrawVert& min = list.VtxBuffer[static_cast<int>(command.VtxOffset + corners[0])];
      const ImDrawVert& max = list.VtxBuffer[static_cast<int>(command.VtxOffset + corners[2])];
      const auto glyph = all.find({min.uv.x, min.uv.y, max.uv.x, max.uv.y});
      const ImVec2 centre = ImRect(min.pos, max.pos).GetCenter();
      if (glyph != all.end() && ImRect(command.ClipRect).Contains(centre) &&
          !IsUnderPopup(list, centre)) {
        visible[&min - list.VtxBuffer.Data] = glyph->second;
      }
    }
  }
  return visible;
}

void HoldModifiers(int modifiers) {
  SetModifiers((modifiers & TestScreen::kCtrl) != 0, (modifiers & TestScreen::kShift) != 0,
               (modifiers & TestScreen::kAlt) != 0);
}

}  // namespace

TestScreen::TestScreen(const ViewOptions& view, ImVec2 size) : size_(size) {
  // To read files, it starts the tracectld that is on the PATH.
  setenv("PATH", absl::StrCat(BuiltProgram(""), ":", std::getenv("PATH")).c_str(), 1);
  setenv("XDG_STATE_HOME", state_home_.path().c_str(), 1);
  setenv("TRACECTL_CONFIG", "/dev/null", 1);
  setenv("TRACECTL_SERVER", ("unix:" + state_home_.Path("no-daemon")).c_str(), 1);
  app_ = App::Create({.updates = Session::Updates::kOnce, .wake = [] {}}, view).value();
  // Two clicks in a test come as fast as a double-click.
  ImGui::GetIO().MouseDoubleClickTime = 0;
  Settle();
}

void TestScreen::Settle() {
  const auto stays_settled = [this] {
    for (int frame = 0; frame <= App::kFramesAfterInput; ++frame) {
      app_->BuildFrame(size_);
      const Workspace* opening = app_->opening();
      if (!workspace().settled() || (opening != nullptr && !opening->settled())) return false;
    }
    return true;
  };
  EXPECT_TRUE(Eventually(stays_settled));
}

std::vector<DrawnPhrase> TestScreen::Phrases() const {
  constexpr float kLeastSpace = 2;
  constexpr float kWidestSpace = 11;
  constexpr float kLineHeight = 15;
  const GlyphsByUv glyphs = LoadedGlyphs();
  std::vector<DrawnPhrase> phrases;
  const ImDrawData& frame = *ImGui::GetDrawData();
  for (const ImDrawList* list : ListsOf(frame)) {
    for (const auto& [index, glyph] : VisibleGlyphs(*list, glyphs)) {
      const ImDrawVert& corner = list->VtxBuffer.Data[index];
      const ImVec2 pen(corner.pos.x - glyph->X0, corner.pos.y - glyph->Y0);
      const float gap = phrases.empty() ? FLT_MAX : pen.x - phrases.back().max.x;
      if (std::abs(gap) > kWidestSpace || std::abs(pen.y - phrases.back().min.y) > 0.5F) {
        phrases.push_back(
            {.min = pen,
             .color = corner.col,
             .in_panel = absl::StartsWith(list->_OwnerName,
                                          "tracectl/" + app_->workspace().view().panel + "_")});
      } else if (gap > kLeastSpace) {
        phrases.back().text += ' ';
      }
      char utf8[5];
      phrases.back().text += ImTextCharToUtf8(utf8, glyph->Codepoint);
      phrases.back().max = {pen.x + glyph->AdvanceX, pen.y + kLineHeight};
    }
  }
  return phrases;
}

std::string TestScreen::Text() const {
  return absl::StrJoin(Phrases(), " ",
                       [](std::string* out, const DrawnPhrase& phrase) { *out += phrase.text; });
}

std::string TestScreen::PanelText() const {
  std::string text;
  for (const DrawnPhrase& phrase : Phrases()) {
    if (phrase.in_panel) absl::StrAppend(&text, phrase.text, " ");
  }
  return text;
}

DrawnPhrase TestScreen::Find(absl::string_view text) const {
  std::optional<DrawnPhrase> found;
  for (const DrawnPhrase& phrase : Phrases()) {
    const bool exact_before = found && found->text == text;
    if (exact_before ? phrase.text == text : absl::StrContains(phrase.text, text)) found = phrase;
  }
  EXPECT_TRUE(found.has_value()) << "'" << text << "' is not in: " << Text();
  return found.value_or(DrawnPhrase());
}

void TestScreen::Hover(ImVec2 at) {
  ImGui::GetIO().MousePos = at;
  Settle();
}

void TestScreen::Click(ImVec2 at, ImGuiMouseButton button) {
  Hover(at);
  ImGui::GetIO().MouseDown[button] = true;
  app_->BuildFrame(size_);
  ImGui::GetIO().MouseDown[button] = false;
  app_->BuildFrame(size_);
  // Away from all that has a tooltip.
  Hover({-FLT_MAX, -FLT_MAX});
}

void TestScreen::Click(absl::string_view text, ImGuiMouseButton button) {
  const DrawnPhrase phrase = Find(text);
  Click(ImRect(phrase.min, phrase.max).GetCenter(), button);
}

void TestScreen::Wheel(ImVec2 at, float notches) {
  Hover(at);
  ImGui::GetIO().MouseWheel = notches;
  Settle();
}

void TestScreen::Drag(ImVec2 from, ImVec2 to, int modifiers) {
  HoldModifiers(modifiers);
  Hover(from);
  ImGuiIO& io = ImGui::GetIO();
  for (const auto& [at, down] : {std::pair(from, true), {to, true}, {to, true}, {to, false}}) {
    io.MousePos = at;
    io.MouseDown[ImGuiMouseButton_Left] = down;
    app_->BuildFrame(size_);
  }
  HoldModifiers(kPlain);
  Hover({-FLT_MAX, -FLT_MAX});
}

void TestScreen::Press(int key, int modifiers) {
  HoldModifiers(modifiers);
  SetKey(key, true);
  app_->BuildFrame(size_);
  SetKey(key, false);
  HoldModifiers(kPlain);
  Settle();
}

void TestScreen::Type(const std::string& text) {
  TypeText(text);
  Settle();
}

}  // namespace tracectl::gui
