#include <memory>
#include <string>
#include <vector>

#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/display_text.h"
#include "present/summary_items.h"

namespace tracectl::gui {
namespace {

constexpr float kSummaryTitleWidth = 90;

void DrawTrend(const v1::Trend& trend) {
  constexpr float kBarWidth = 5;
  const std::vector<double> levels = TrendLevels(trend);
  ImGui::Dummy({kBarWidth * levels.size(), ImGui::GetTextLineHeight()});
  const ImVec2 min = ImGui::GetItemRectMin();
  const float bottom = ImGui::GetItemRectMax().y;
  for (size_t i = 0; i < levels.size(); ++i) {
    const float height = 2 + levels[i] * (bottom - min.y - 2);
    ImGui::GetWindowDrawList()->AddRectFilled({min.x + i * kBarWidth, bottom - height},
                                              {min.x + (i + 1) * kBarWidth - 1, bottom},
                                              CurrentTheme().accent);
  }
}

// A whole line that goes to `spot`, if there is one.
void DrawSummaryLine(Workspace& workspace, const std::string& text, const v1::Spot* spot,
                     ImU32 color) {
  WrappedText(EscapeControls(text), color);
  if (spot == nullptr || !ImGui::IsItemHovered()) return;
  ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  if (ImGui::IsItemClicked()) workspace.ShowSpot(*spot);
}

void DrawSummaryItem(Workspace& workspace, const SummaryItem& item) {
  if (std::holds_alternative<std::monostate>(item.follow_up)) {
    DimText(item.title);
  } else if (Link(item.title)) {
    workspace.view().follow_up = item.follow_up;
  }
  ImGui::SameLine(kSummaryTitleWidth);
  ImGui::BeginGroup();
  if (item.trend != nullptr && item.trend->points_size() > 2) {
    DrawTrend(*item.trend);
    ImGui::SameLine(0, 10);
  }
  DrawSummaryLine(workspace, item.text, item.spot, item.alarming ? CurrentTheme().warning : 0);
  for (const SummaryItem::Detail& detail : item.details) {
    const ScopedFont mono(FontRole::kMono);
    DrawSummaryLine(workspace, detail.text, detail.spot, CurrentTheme().dim_text);
  }
  ImGui::EndGroup();
}

class SummaryPanel : public Panel {
 public:
  const char* title() const override { return "Summary"; }

  void Draw(Workspace& workspace) override {
    v1::SummaryRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.filter());
    const auto response = LatestAnswer(workspace, request, &summary_);
    if (response == nullptr) return;
    for (const v1::RunSummary& summary : response->runs()) {
      ImGui::PushID(summary.run().name().c_str());
      ImGui::AlignTextToFramePadding();
      BoldText(EscapeControls(DescribeRun(summary.run())));
      ImGui::SameLine(0, 16);
      DrawScope(workspace);
      for (const SummaryItem& item : ItemsOf(summary)) DrawSummaryItem(workspace, item);
      ImGui::PopID();
    }
  }

 private:
  Remote<v1::SummaryRequest, v1::SummaryResponse> summary_{&AnalysisStub::Summary};
};

}  // namespace

std::unique_ptr<Panel> NewSummaryPanel() { return std::make_unique<SummaryPanel>(); }

}  // namespace tracectl::gui
