#include "clients/gui/draw/track_names.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/icons.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kNameHeight = 22;
constexpr float kIndentPx = 11;
constexpr float kPinWidth = 26;

std::string Description(const TrackNode& node) {
  if (node.track == nullptr) return node.title;
  const v1::Track& track = *node.track;
  return absl::StrCat(node.title, "\n", CountOf(static_cast<int64_t>(track.events()), "event"),
                      " in ", EscapeControls(track.process()), track.host().empty() ? "" : " on ",
                      EscapeControls(track.host()), "\n", EscapeControls(track.source()));
}

// A pinned row has left its group, so its name says where it is from.
std::string TitleOf(const Row& row, bool pinned) {
  const TrackNode& node = *row.node;
  if (!pinned || node.parent == nullptr || node.kind == TrackNode::Kind::kRank) return node.title;
  return absl::StrCat(node.rank ? absl::StrCat("rank ", *node.rank) : node.parent->title, " › ",
                      node.title);
}

void DrawName(Canvas& canvas, const Row& row, float y, bool pinned, bool hovered) {
  const Theme& theme = canvas.theme;
  const TrackNode& node = *row.node;
  const float x = NameLeft(row);
  if (row.collapsible) {
    DrawIcon(row.collapsed ? Icon::kChevronRight : Icon::kChevronDown,
             {x - 10, y + kNameHeight / 2}, hovered ? theme.text : theme.faint_text);
  }
  float right = canvas.axis.left();
  if (hovered || pinned) {
    const bool on_pin = hovered && ImGui::GetMousePos().x >= right - kPinWidth;
    DrawIcon(Icon::kPin, {right - kPinWidth / 2, y + kNameHeight / 2},
             pinned   ? theme.accent
             : on_pin ? theme.text
                      : theme.faint_text);
    if (on_pin) Hint(pinned ? "Unpin" : "Pin to the top");
    if (!on_pin && node.track != nullptr) Hint(Description(node));
    if (ImGui::IsItemClicked()) {
      TrackChoices& choices = canvas.workspace.view().tracks;
      if (on_pin) choices.TogglePin(node.path);
      if (!on_pin && row.collapsible) choices.SetCollapsed(node.path, !row.collapsed);
    }
    right -= kPinWidth - 8;
  }
  right -= 8;
  const bool major = node.kind < TrackNode::Kind::kProcess;
  if (const v1::Diagnosis* blame = canvas.workspace.verdict().Blaming(node)) {
    const std::string cause = CauseLabel(*blame);
    const float left = std::max(x + 56, right - TextWidth(FontRole::kSmall, cause) - 12);
    canvas.list.AddRectFilled({left, y + 3}, {right, y + kNameHeight - 3}, BlameColor(*blame), 8);
    DrawFittedText(FontRole::kSmall, {left, y + 3}, right - left, theme.canvas, cause, 0.5F);
    right = left - 4;
  }
  const float note_width = node.note.empty() ? 0 : TextWidth(FontRole::kSmall, node.note) + 7;
  const float end = DrawFittedText(
      major ? FontRole::kBold : FontRole::kRegular, {x, y + 2},
      right - x - std::min(note_width, 40.0F),
      node.kind >= TrackNode::Kind::kLeftovers ? theme.dim_text : theme.text, TitleOf(row, pinned));
  DrawFittedText(FontRole::kSmall, {end + 7, y + 4}, right - end - 7, theme.faint_text, node.note);
}

}  // namespace

float NameLeft(const Row& row) { return 22 + kIndentPx * static_cast<float>(row.indent); }

void DrawTrackNames(Canvas& canvas, const Pane& pane) {
  const float width = canvas.axis.left();
  ImGui::PushClipRect({0, pane.top}, {width, pane.bottom}, true);
  for (const Row& row : pane.rows->Between(pane.first_y(), pane.end_y())) {
    // The name of a tall track stays in view for as long as the track does.
    const float y = std::min(std::max(pane.ScreenY(row.y), pane.top),
                             pane.ScreenY(row.lanes > 1 ? row.bottom() - kNameHeight : row.y));
    ImGui::SetCursorScreenPos({0, y});
    ImGui::Dummy({width - 3, kNameHeight});
    const bool hovered = ImGui::IsItemHovered();
    if (hovered)
      canvas.list.AddRectFilled({0, y}, {width, y + kNameHeight},
                                WithAlpha(canvas.theme.hovered, 0.6F));
    DrawName(canvas, row, y, &pane == &canvas.pinned && row.indent == 0, hovered);
  }
  ImGui::PopClipRect();
}

}  // namespace tracectl::gui
