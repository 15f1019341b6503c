#include <cstdint>
#include <memory>
#include <utility>

#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"

namespace tracectl::gui {
namespace {

constexpr uint32_t kIdleGapsShown = 100;

class BreakdownPanel : public Panel {
 public:
  const char* title() const override { return "Breakdown"; }

  bool Take(Workspace& /*workspace*/, const FollowUp& follow_up) override {
    return std::holds_alternative<v1::BreakdownRequest>(follow_up);
  }

  void Draw(Workspace& workspace) override {
    for (const auto& [view, text] : {std::pair(View::kGpus, "By GPU"),
                                     {View::kSteps, "By step"},
                                     {View::kIdleGaps, "Longest idle gaps"}}) {
      if (FlatButton(text, view_ == view)) view_ = view;
      ImGui::SameLine();
    }
    DrawScope(workspace);
    v1::BreakdownRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.filter());
    request.set_by_step(view_ == View::kSteps);
    request.set_idle_gaps(view_ == View::kIdleGaps ? kIdleGapsShown : 0);
    const auto breakdown = LatestAnswer(workspace, request, &breakdown_);
    if (breakdown == nullptr) return;
    DrawFindings({{breakdown->finding()}});
    if (view_ == View::kIdleGaps) {
      gaps_.Draw(workspace, breakdown, IdleGapTable);
    } else {
      gpus_.Draw(workspace, breakdown, BreakdownTable);
    }
  }

 private:
  enum class View { kGpus, kSteps, kIdleGaps };

  Remote<v1::BreakdownRequest, v1::BreakdownResponse> breakdown_{&AnalysisStub::Breakdown};
  View view_ = View::kGpus;
  TableView gpus_;
  TableView gaps_;
};

}  // namespace

std::unique_ptr<Panel> NewBreakdownPanel() { return std::make_unique<BreakdownPanel>(); }

}  // namespace tracectl::gui
