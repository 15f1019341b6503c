#include <cstdint>
#include <memory>

#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/tables/kernel_tables.h"

namespace tracectl::gui {
namespace {

constexpr uint32_t kIdleGapsShown = 100;
constexpr int kPlacesOfCause = 5;

class BreakdownPanel : public Panel {
 public:
  const char* title() const override { return "Breakdown"; }

  bool Take(Workspace& /*workspace*/, const FollowUp& follow_up) override {
    return std::holds_alternative<v1::BreakdownRequest>(follow_up);
  }

  void Draw(Workspace& workspace) override {
    if (const auto view = Choice({"Why GPUs idle", "By GPU", "By step", "Longest idle gaps"},
                                 static_cast<int>(view_)))
      view_ = static_cast<View>(*view);
    ImGui::SameLine(0, 14);
    DrawScope(workspace);
    v1::BreakdownRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.filter());
    request.set_by_step(view_ == View::kSteps);
    request.set_idle_gaps(view_ == View::kIdleGaps ? kIdleGapsShown : 0);
    const auto breakdown = LatestAnswer(workspace, request, &breakdown_);
    if (breakdown == nullptr) return;
    DrawFindings({{breakdown->finding(), view_ == View::kCauses ? breakdown->advice() : ""}});
    if (view_ == View::kIdleGaps) {
      gaps_.Draw(workspace, breakdown, IdleGapTable);
    } else if (view_ == View::kCauses && !breakdown->idle_causes().empty()) {
      causes_.Draw(workspace, breakdown,
                   [](const auto& reply) { return IdleCauseTable(reply, kPlacesOfCause); });
    } else {
      gpus_.Draw(workspace, breakdown, BreakdownTable);
    }
  }

 private:
  enum class View { kCauses, kGpus, kSteps, kIdleGaps };

  Remote<v1::BreakdownRequest, v1::BreakdownResponse> breakdown_{&AnalysisStub::Breakdown};
  View view_ = View::kCauses;
  TableView causes_{{.has_parts = true}};
  TableView gpus_;
  TableView gaps_;
};

}  // namespace

std::unique_ptr<Panel> NewBreakdownPanel() { return std::make_unique<BreakdownPanel>(); }

}  // namespace tracectl::gui
