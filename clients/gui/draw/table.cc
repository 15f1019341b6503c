#include "clients/gui/draw/table.h"

#include <algorithm>
#include <initializer_list>

#include "clients/gui/draw/theme.h"
#include "clients/gui/draw/widgets.h"
#include "present/display_text.h"

namespace tracectl::gui {

bool BeginDataTable(const char* id, std::initializer_list<TableColumn> columns,
                    int* sorted_column) {
  constexpr ImGuiTableFlags kFlags =
      ImGuiTableFlags_ScrollY | ImGuiTableFlags_RowBg | ImGuiTableFlags_PadOuterX;
  if (!ImGui::BeginTable(id, static_cast<int>(columns.size()), kFlags)) return false;
  for (const TableColumn& column : columns) {
    ImGui::TableSetupColumn(
        column.title,
        column.width > 0 ? ImGuiTableColumnFlags_WidthFixed : ImGuiTableColumnFlags_WidthStretch,
        column.width);
  }
  ImGui::TableSetupScrollFreeze(0, 1);
  ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
  for (const TableColumn& column : columns) {
    ImGui::TableNextColumn();
    const int index = ImGui::TableGetColumnIndex();
    const bool sorted = sorted_column != nullptr && *sorted_column == index;
    const ImU32 color = sorted ? CurrentTheme().accent : CurrentTheme().dim_text;
    column.right_aligned ? RightText(column.title, color) : Text(column.title, color);
    if (sorted_column == nullptr || !ImGui::IsItemHovered()) continue;
    ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
    if (ImGui::IsItemClicked()) *sorted_column = index;
  }
  return true;
}

bool TableRow(int index) {
  ImGui::TableNextRow();
  ImGui::TableNextColumn();
  const ImVec2 start = ImGui::GetCursorScreenPos();
  ImGui::PushID(index);
  const bool clicked = ImGui::Selectable(
      "##row", false, ImGuiSelectableFlags_SpanAllColumns | ImGuiSelectableFlags_AllowItemOverlap);
  ImGui::PopID();
  ImGui::SetCursorScreenPos(start);
  return clicked;
}

void NumberCell(absl::string_view text, ImU32 color) {
  ImGui::TableNextColumn();
  RightText(text, color);
}

void BarCell(absl::string_view text, float share, ImU32 color) {
  ImGui::TableNextColumn();
  const ImVec2 min = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x * (share > 0 ? std::min(share, 1.0F) : 0);
  ImGui::GetWindowDrawList()->AddRectFilled(
      min, {min.x + width, min.y + ImGui::GetTextLineHeight()}, WithAlpha(color, 0.3F));
  RightText(text);
}

void TextCell(absl::string_view text, ImU32 color) {
  ImGui::TableNextColumn();
  Text(EscapeControls(text), color);
}

void ForVisibleRows(int count, absl::FunctionRef<void(int)> draw) {
  ImGuiListClipper clipper;
  for (clipper.Begin(count); clipper.Step();) {
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) draw(i);
  }
}

}  // namespace tracectl::gui
