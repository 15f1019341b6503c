#include "clients/gui/draw/theme.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

namespace tracectl::gui {
namespace {

constexpr ImU32 Rgb(uint32_t hex) { return IM_COL32(hex >> 16, hex >> 8 & 255, hex & 255, 255); }

// In Oklab, colours of equal lightness look equally light whatever their hue, so no name shouts and
// one colour of text reads on all of them.
ImU32 FromOklch(float lightness, float chroma, float turns) {
  const float a = chroma * std::cos(turns * 2 * std::numbers::pi_v<float>);
  const float b = chroma * std::sin(turns * 2 * std::numbers::pi_v<float>);
  const float l = std::pow(lightness + 0.3963378F * a + 0.2158038F * b, 3.0F);
  const float m = std::pow(lightness - 0.1055613F * a - 0.0638542F * b, 3.0F);
  const float s = std::pow(lightness - 0.0894842F * a - 1.2914855F * b, 3.0F);
  const auto encode = [](float linear) {
    return std::pow(std::clamp(linear, 0.0F, 1.0F), 1 / 2.2F);
  };
  return ImGui::ColorConvertFloat4ToU32({encode(4.0767417F * l - 3.3077116F * m + 0.2309699F * s),
                                         encode(-1.2684380F * l + 2.6097574F * m - 0.3413194F * s),
                                         encode(-0.0041961F * l - 0.7034186F * m + 1.7076147F * s),
                                         1});
}

Theme WithEventColors(Theme theme, float lightness, float chroma) {
  for (size_t i = 0; i < theme.events.size(); ++i) {
    // Neighbours in hue differ in lightness.
    const float step = static_cast<float>(i % 3) - 1;
    theme.events[i] = FromOklch(lightness + 0.035F * step, chroma - 0.008F * step,
                                static_cast<float>(i) / theme.events.size());
  }
  return theme;
}

Theme DarkTheme() {
  return WithEventColors({.dark = true,
                          .canvas = Rgb(0x111318),
                          .surface = Rgb(0x181B22),
                          .heading = Rgb(0x1E222B),
                          .control = Rgb(0x252A35),
                          .hovered = Rgb(0x303746),
                          .popup = Rgb(0x20242E),
                          .border = Rgb(0x2C313D),
                          .grid = Rgb(0x1B1E26),
                          .text = Rgb(0xE3E7EF),
                          .dim_text = Rgb(0x9AA3B5),
                          .faint_text = Rgb(0x6B7487),
                          .event_text = Rgb(0x0B0D12),
                          .accent = Rgb(0x6EA8FF),
                          .good = Rgb(0x56D18F),
                          .warning = Rgb(0xF0B65A),
                          .error = Rgb(0xFF7B7B)},
                         0.735F, 0.105F);
}

Theme LightTheme() {
  return WithEventColors({.dark = false,
                          .canvas = Rgb(0xFFFFFF),
                          .surface = Rgb(0xF7F8FA),
                          .heading = Rgb(0xEEF0F4),
                          .control = Rgb(0xE7EAF0),
                          .hovered = Rgb(0xD9DEE8),
                          .popup = Rgb(0xFFFFFF),
                          .border = Rgb(0xD9DDE5),
                          .grid = Rgb(0xEFF1F5),
                          .text = Rgb(0x1B2130),
                          .dim_text = Rgb(0x566075),
                          .faint_text = Rgb(0x858EA1),
                          .event_text = Rgb(0x141925),
                          .accent = Rgb(0x2563EB),
                          .good = Rgb(0x15894B),
                          .warning = Rgb(0xA86400),
                          .error = Rgb(0xD12F2F)},
                         0.80F, 0.10F);
}

Theme& MutableTheme() {
  static Theme theme = DarkTheme();
  return theme;
}

void StyleColors(const Theme& theme, ImGuiStyle& style) {
  const ImU32 pressed = Mix(theme.control, theme.accent, 0.3F);
  const std::pair<ImGuiCol, ImU32> colors[] = {
      {ImGuiCol_Text, theme.text},
      {ImGuiCol_TextDisabled, theme.faint_text},
      {ImGuiCol_TextSelectedBg, WithAlpha(theme.accent, 0.35F)},
      {ImGuiCol_WindowBg, theme.surface},
      {ImGuiCol_PopupBg, theme.popup},
      {ImGuiCol_Border, Mix(theme.hovered, theme.faint_text, 0.35F)},
      {ImGuiCol_Separator, theme.border},
      {ImGuiCol_FrameBg, theme.control},
      {ImGuiCol_FrameBgHovered, theme.hovered},
      {ImGuiCol_FrameBgActive, pressed},
      {ImGuiCol_Button, theme.control},
      {ImGuiCol_ButtonHovered, theme.hovered},
      {ImGuiCol_ButtonActive, pressed},
      {ImGuiCol_Header, Mix(theme.surface, theme.accent, 0.2F)},
      {ImGuiCol_HeaderHovered, theme.hovered},
      {ImGuiCol_HeaderActive, pressed},
      {ImGuiCol_CheckMark, theme.accent},
      {ImGuiCol_ScrollbarBg, 0},
      {ImGuiCol_ScrollbarGrab, theme.hovered},
      {ImGuiCol_ScrollbarGrabHovered, theme.faint_text},
      {ImGuiCol_ScrollbarGrabActive, theme.dim_text},
      {ImGuiCol_TableHeaderBg, theme.heading},
      {ImGuiCol_TableBorderLight, theme.border},
      {ImGuiCol_TableBorderStrong, theme.border},
      {ImGuiCol_TableRowBgAlt, Mix(theme.surface, theme.heading, 0.6F)},
      {ImGuiCol_PlotHistogram, theme.accent}};
  for (const auto& [role, color] : colors)
    style.Colors[role] = ImGui::ColorConvertU32ToFloat4(color);
}

}  // namespace

ImFont* Font(FontRole role) { return ImGui::GetIO().Fonts->Fonts[static_cast<int>(role)]; }

const Theme& CurrentTheme() { return MutableTheme(); }

void SetTheme(bool dark) {
  MutableTheme() = dark ? DarkTheme() : LightTheme();
  ImGuiStyle& style = ImGui::GetStyle();
  StyleColors(CurrentTheme(), style);
  style.WindowPadding = {12, 10};
  style.FramePadding = {9, 5};
  style.ItemSpacing = {8, 4};
  style.CellPadding = {8, 3};
  style.WindowRounding = style.PopupRounding = 7;
  style.FrameRounding = style.GrabRounding = 5;
  style.ScrollbarSize = 11;
  style.AntiAliasedLinesUseTex = false;
}

ImU32 Mix(ImU32 from, ImU32 to, float share) {
  const auto weight = static_cast<uint32_t>(std::clamp(share, 0.0F, 1.0F) * 256);
  const uint32_t outer = (to & 0xFF00FF) * weight + (from & 0xFF00FF) * (256 - weight);
  const uint32_t middle = (to & 0xFF00) * weight + (from & 0xFF00) * (256 - weight);
  return ((outer & 0xFF00FF00) | (middle & 0xFF0000)) >> 8 | IM_COL32_A_MASK;
}

ImU32 WithAlpha(ImU32 color, float alpha) {
  return (color & ~IM_COL32_A_MASK) | static_cast<ImU32>(alpha * 255) << IM_COL32_A_SHIFT;
}

}  // namespace tracectl::gui
