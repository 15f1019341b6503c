#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/analysis_text.h"
#include "present/display_text.h"

namespace tracectl::gui {
namespace {

void DrawLastLines(const v1::StalledWorker& row) {
  DimText(EscapeControls(LinesHeading(row)));
  const ScopedFont mono(FontRole::kMono);
  for (const std::string& line : LinesToShow(row)) WrappedText(EscapeControls(line));
}

// The stall's own finding says all of a job that only went silent.
void DrawRootCause(const v1::StallReport& report) {
  if (report.diagnoses().empty() || report.diagnoses(0).evidence().empty()) return;
  const v1::Diagnosis& root = report.diagnoses(0);
  DrawFindings({{root.finding(), root.advice(), true}});
  const ScopedFont mono(FontRole::kMono);
  for (const Quote& quote : QuotesOf(root)) {
    WrappedText(EscapeControls(quote.text + "  " + quote.place));
  }
}

class StallsPanel : public Panel {
 public:
  const char* title() const override { return "Stalls"; }

  bool Take(Workspace& /*workspace*/, const FollowUp& follow_up) override {
    return std::holds_alternative<v1::StallsRequest>(follow_up) ||
           std::holds_alternative<v1::WhyRequest>(follow_up);
  }

  void DrawBanner(Workspace& workspace) override {
    // A stalled log stops counting as live after a while, but its stall goes on.
    const v1::StallReport* report = Report();
    if (!workspace.catalog().live && (report == nullptr || !report->live())) return;
    Ask(workspace);
    if (report == nullptr || report->diagnoses().empty()) return;
    const v1::Diagnosis& root = report->diagnoses(0);
    if (!Banner(CurrentTheme().error, EscapeControls(root.finding()), "Show")) return;
    workspace.view().panel = title();
    if (report->stalled().empty()) return workspace.ShowSpot(root.spot());
    ShowWorkerSpot(workspace, report->stalled(0).worker(), report->stalled(0).spot());
  }

  void Draw(Workspace& workspace) override {
    Ask(workspace);
    if (ErrorText(stalls_.status()) || stalls_.reply() == nullptr) return;
    if (const v1::StallReport* report = Report(); report != nullptr) DrawRootCause(*report);
    DrawFindings(FindingsOf(*stalls_.reply()));
    std::vector<const v1::StalledWorker*> rows;
    for (const v1::StallReport& report : stalls_.reply()->reports()) {
      for (const v1::StalledWorker& row : report.stalled()) rows.push_back(&row);
    }
    if (rows.empty()) return;
    if (ImGui::BeginChild("rows", {ImGui::GetContentRegionAvail().x * 0.66F, 0})) {
      chosen_ = table_.Draw(workspace, stalls_.last_reply(), StallTable).value_or(chosen_);
    }
    ImGui::EndChild();
    ImGui::SameLine(0, 14);
    if (ImGui::BeginChild("lines"))
      DrawLastLines(*rows[std::min<size_t>(chosen_, rows.size() - 1)]);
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
    return &*std::ranges::max_element(response->reports(), {}, [](const v1::StallReport& report) {
      return report.stalled_size() + report.diagnoses_size();
    });
  }

  Remote<v1::StallsRequest, v1::StallsResponse> stalls_{&AnalysisStub::Stalls};
  uint64_t ticks_ = 0;
  TableView table_;
  int chosen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> NewStallsPanel() { return std::make_unique<StallsPanel>(); }

}  // namespace tracectl::gui
