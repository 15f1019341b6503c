#include <algorithm>
#include <memory>

#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/heat_map.h"
#include "clients/gui/panels/panel.h"
#include "present/analysis_text.h"

namespace tracectl::gui {
namespace {

void DrawAlignSwitch(Workspace& workspace, const v1::StragglerReport& report) {
  RankShifts& shifts = workspace.view().rank_shifts;
  if (report.clock_offsets_size() < 2 && shifts.empty()) return;
  const bool clicked = Button("Align ranks", !shifts.empty());
  Hint("Shift each rank so that matched collectives end together, which removes clock skew");
  ImGui::SameLine();
  if (!clicked) return;
  if (!shifts.empty()) return shifts.clear();
  for (const v1::ClockOffset& offset : report.clock_offsets()) {
    if (offset.worker().has_rank()) shifts[offset.worker().rank()] = -offset.offset_ns();
  }
}

void ShowSlowdown(Workspace& workspace, const v1::StragglerReport& report) {
  v1::Diagnosis slowdown;
  *slowdown.mutable_spot() = report.slowdown().spot();
  if (HasCurrentStraggler(report) && report.stragglers(0).worker().has_rank()) {
    slowdown.add_ranks(report.stragglers(0).worker().rank());
  }
  workspace.ShowDiagnosis(slowdown);
}

class StragglersPanel : public Panel {
 public:
  const char* title() const override { return "Stragglers"; }

  bool Take(Workspace& /*workspace*/, const FollowUp& follow_up) override {
    return std::holds_alternative<v1::StragglersRequest>(follow_up);
  }

  void Draw(Workspace& workspace) override {
    v1::StragglersRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.filter());
    request.set_heat_map(true);
    const auto response = LatestAnswer(workspace, request, &stragglers_);
    if (response == nullptr) return;
    if (response->reports().empty()) {
      DrawScope(workspace);
      return DrawFindings(FindingsOf(*response));
    }
    // Of several runs, the heat map is of the one with the most to tell.
    const v1::StragglerReport& report =
        *std::ranges::max_element(response->reports(), {}, &v1::StragglerReport::stragglers_size);
    DrawAlignSwitch(workspace, report);
    if (report.has_slowdown()) {
      if (Button("Show where it slowed")) ShowSlowdown(workspace, report);
      ImGui::SameLine();
    }
    DrawScope(workspace);
    DrawFindings(FindingsOf(*response));
    if (!report.stragglers().empty()) {
      const float width = std::min(760.0F, ImGui::GetContentRegionAvail().x * 0.6F);
      if (ImGui::BeginChild("rows", {width, 0})) table_.Draw(workspace, response, StragglerTable);
      ImGui::EndChild();
      ImGui::SameLine(0, 14);
    }
    DrawHeatMap(workspace, report);
  }

 private:
  Remote<v1::StragglersRequest, v1::StragglersResponse> stragglers_{&AnalysisStub::Stragglers};
  TableView table_;
};

}  // namespace

std::unique_ptr<Panel> NewStragglersPanel() { return std::make_unique<StragglersPanel>(); }

}  // namespace tracectl::gui
