#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/table.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/analysis_text.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

void DrawLastLines(const v1::StalledWorker& row) {
  DimText(absl::StrCat("Last lines of ", WorkerText(row.worker())));
  const ScopedFont mono(FontRole::kMono);
  for (const std::string& line : LinesToShow(row)) WrappedText(EscapeControls(line));
}

class StallsPanel : public Panel {
 public:
  const char* title() const override { return "Stalls"; }

  void DrawBanner(Workspace& workspace) override {
    // A stalled log stops counting as live after a while, but its stall goes on.
    const v1::StallReport* report = Report();
    if (!workspace.catalog().live && (report == nullptr || !report->live())) return;
    Ask(workspace);
    if (report == nullptr || report->stalled().empty()) return;
    if (Banner(CurrentTheme().error, EscapeControls(report->finding()), "Show")) {
      workspace.view().panel = title();
      ShowWorkerSpot(workspace, report->stalled(0).worker(), report->stalled(0).spot());
    }
  }

  void Draw(Workspace& workspace) override {
    Ask(workspace);
    if (ErrorText(stalls_.status()) || stalls_.reply() == nullptr) return;
    const v1::StallReport* report = Report();
    if (report == nullptr) return DrawFinding(kNoLogsFinding, /*alarming=*/false);
    DrawFinding(report->finding(), !report->stalled().empty(), report->advice());
    if (report->stalled().empty()) return;
    chosen_ = std::min(chosen_, report->stalled_size() - 1);
    if (ImGui::BeginChild("rows", {ImGui::GetContentRegionAvail().x * 0.58F, 0})) {
      DrawTable(workspace, *report);
    }
    ImGui::EndChild();
    ImGui::SameLine(0, 14);
    if (ImGui::BeginChild("lines")) DrawLastLines(report->stalled(chosen_));
    ImGui::EndChild();
  }

 private:
  // Silence changes no event, so a live run is asked about by the clock too.
  void Ask(Workspace& workspace) {
    constexpr absl::Duration kInterval = absl::Seconds(3);
    const v1::StallReport* report = Report();
    if ((workspace.catalog().live || (report != nullptr && report->live())) &&
        workspace.calls().clock().Reached(stalls_.started() + kInterval) && !stalls_.loading()) {
      ++ticks_;
    }
    v1::StallsRequest request;
    *request.mutable_filter() = workspace.filter();
    stalls_.Want(workspace.calls(), request, workspace.version() + ticks_, absl::Seconds(1));
  }

  // Of several runs, the one with the most to tell.
  const v1::StallReport* Report() const {
    const v1::StallsResponse* response = stalls_.reply();
    if (response == nullptr || response->reports().empty()) return nullptr;
    return &*std::ranges::max_element(response->reports(), {}, &v1::StallReport::stalled_size);
  }

  void DrawTable(Workspace& workspace, const v1::StallReport& report) {
    if (!BeginDataTable("stalled", {{"Rank", 150},
                                    {"Step", 56, true},
                                    {"In", 150},
                                    {"Silent", 66, true},
                                    {"Usual step", 76, true},
                                    {"Why"}})) {
      return;
    }
    ForVisibleRows(report.stalled_size(), [&](int i) {
      const v1::StalledWorker& row = report.stalled(i);
      const ImU32 color = row.suspect() ? CurrentTheme().error : CurrentTheme().dim_text;
      if (TableRow(i)) {
        chosen_ = i;
        ShowWorkerSpot(workspace, row.worker(), row.spot());
      }
      Text(WorkerText(row.worker()), row.suspect() ? color : 0);
      NumberCell(row.has_step() ? absl::StrCat(row.step()) : "");
      TextCell(row.phase());
      NumberCell(row.silent_ns() > 0 ? FormatDuration(row.silent_ns()) : "");
      NumberCell(row.step_ns() > 0 ? FormatDuration(row.step_ns()) : "");
      TextCell(row.reason(), color);
    });
    ImGui::EndTable();
  }

  Remote<v1::StallsRequest, v1::StallsResponse> stalls_{&AnalysisStub::Stalls};
  uint64_t ticks_ = 0;
  int chosen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> NewStallsPanel() { return std::make_unique<StallsPanel>(); }

}  // namespace tracectl::gui
