#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/table.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/heat_map.h"
#include "clients/gui/panels/panel.h"
#include "present/analysis_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

void DrawAlignSwitch(Workspace& workspace, const v1::StragglerReport& report) {
  RankShifts& shifts = workspace.view().rank_shifts;
  if (report.clock_offsets_size() < 2 && shifts.empty()) return;
  const bool clicked = FlatButton("Align ranks", !shifts.empty());
  Hint("Shift each rank so that matched collectives end together, which removes clock skew");
  ImGui::SameLine();
  if (!clicked) return;
  if (!shifts.empty()) return shifts.clear();
  for (const v1::ClockOffset& offset : report.clock_offsets()) {
    if (offset.worker().has_rank()) shifts[offset.worker().rank()] = -offset.offset_ns();
  }
}

void DrawStragglers(Workspace& workspace, const v1::StragglerReport& report) {
  if (!BeginDataTable("stragglers", {{"Rank"},
                                     {"Phase"},
                                     {"Lost", 90, true},
                                     {"Late by", 66, true},
                                     {"Steps", 50, true},
                                     {"Since", 50, true}})) {
    return;
  }
  ForVisibleRows(report.stragglers_size(), [&](int i) {
    const v1::Straggler& row = report.stragglers(i);
    if (TableRow(i)) ShowWorkerSpot(workspace, row.worker(), row.spot());
    Text(WorkerText(row.worker()));
    ImGui::TableNextColumn();
    EventNameText(row.phase());
    BarCell(FormatDuration(row.lost_ns()), 1.0F * row.lost_ns() / report.stragglers(0).lost_ns(),
            CurrentTheme().error);
    NumberCell(FormatDuration(row.delay_ns()));
    NumberCell(FormatCount(row.slow_steps()));
    NumberCell(row.has_since_step() ? absl::StrCat(row.since_step()) : "");
  });
  ImGui::EndTable();
}

class StragglersPanel : public Panel {
 public:
  const char* title() const override { return "Stragglers"; }

  void Draw(Workspace& workspace) override {
    v1::StragglersRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.filter());
    request.set_heat_map(true);
    const v1::StragglersResponse* response = LatestAnswer(workspace, request, &stragglers_);
    if (response == nullptr) return;
    if (response->reports().empty()) {
      DrawScope(workspace);
      return DrawFinding(kNoStepsFinding, /*alarming=*/false);
    }
    // Of several runs, the one with the most to tell.
    const v1::StragglerReport& report =
        *std::ranges::max_element(response->reports(), {}, &v1::StragglerReport::stragglers_size);
    DrawAlignSwitch(workspace, report);
    if (report.has_slowdown()) {
      if (FlatButton("Show where it slowed")) workspace.ShowSpot(report.slowdown().spot());
      ImGui::SameLine();
    }
    DrawScope(workspace);
    DrawFinding(report.finding(), HasCurrentStraggler(report), report.advice());
    if (!report.stragglers().empty()) {
      const float width = std::min(580.0F, ImGui::GetContentRegionAvail().x / 2);
      if (ImGui::BeginChild("rows", {width, 0})) DrawStragglers(workspace, report);
      ImGui::EndChild();
      ImGui::SameLine(0, 14);
    }
    const v1::HeatMap& map = report.heat_map();
    if (const auto cell = DrawHeatMap(map)) {
      ShowWorkerSpot(workspace, map.lines(cell->line).worker(), SpotOfCell(map, *cell));
    }
  }

 private:
  Remote<v1::StragglersRequest, v1::StragglersResponse> stragglers_{&AnalysisStub::Stragglers};
};

}  // namespace

std::unique_ptr<Panel> NewStragglersPanel() { return std::make_unique<StragglersPanel>(); }

}  // namespace tracectl::gui
