#include "clients/gui/draw/text.h"

#include <cmath>

namespace tracectl::gui {

float TextWidth(FontRole role, absl::string_view text, float limit) {
  if (text.empty()) return 0;
  const ImFont* font = Font(role);
  const char* end = nullptr;
  const float width =
      font->CalcTextSizeA(font->FontSize, limit, 0, text.begin(), text.end(), &end).x;
  return end == text.end() ? width : limit + 1;
}

float DrawText(FontRole role, ImVec2 position, ImU32 color, absl::string_view text) {
  return DrawFittedText(role, position, ImGui::GetIO().DisplaySize.x, color, text);
}

float DrawFittedText(FontRole role, ImVec2 position, float width, ImU32 color,
                     absl::string_view text, float align) {
  if (text.empty() || width <= 0) return position.x;
  const ImFont* font = Font(role);
  ImDrawList* list = ImGui::GetWindowDrawList();
  const char* end = nullptr;
  const auto measure = [&](float limit) {
    return font->CalcTextSizeA(font->FontSize, limit, 0, text.begin(), text.end(), &end).x;
  };
  float used = measure(width + 0.5F);
  const float ellipsis = end == text.end() ? 0 : font->GetCharAdvance(font->EllipsisChar);
  if (ellipsis > 0) used = measure(width - ellipsis);
  // A letter or two before an ellipsis is only clutter.
  if (ellipsis > 0 && end - text.begin() < 3) return position.x;
  if (ellipsis == 0) position.x += (width - used) * align;
  position.x = std::round(position.x);
  list->AddText(font, font->FontSize, position, color, text.begin(), end);
  if (ellipsis > 0) {
    font->RenderChar(list, font->FontSize, {position.x + used + 1, position.y}, color,
                     font->EllipsisChar);
  }
  return position.x + used + ellipsis;
}

}  // namespace tracectl::gui
