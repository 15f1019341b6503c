#include <algorithm>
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

class StallsPanel : public Panel {
 public:
  const char* title() const override { return "Stalls"; }

  bool Take(Workspace& /*workspace*/, const FollowUp& follow_up) override {
    return std::holds_alternative<v1::StallsRequest>(follow_up);
  }

  void Draw(Workspace& workspace) override {
    const auto& stalls = workspace.verdict().stalls();
    if (ErrorText(stalls.status()) || stalls.reply() == nullptr) return;
    DrawFindings(FindingsOf(*stalls.reply()));
    std::vector<const v1::StalledWorker*> rows;
    for (const v1::StallReport& report : stalls.reply()->reports()) {
      for (const v1::StalledWorker& row : report.stalled()) rows.push_back(&row);
    }
    if (rows.empty()) return;
    if (ImGui::BeginChild("rows", {ImGui::GetContentRegionAvail().x * 0.66F, 0})) {
      chosen_ = table_.Draw(workspace, stalls.last_reply(), StallTable).value_or(chosen_);
    }
    ImGui::EndChild();
    ImGui::SameLine(0, 14);
    if (ImGui::BeginChild("lines"))
      DrawLastLines(*rows[std::min<size_t>(chosen_, rows.size() - 1)]);
    ImGui::EndChild();
  }

 private:
  TableView table_;
  int chosen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> NewStallsPanel() { return std::make_unique<StallsPanel>(); }

}  // namespace tracectl::gui
