#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/table.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/analysis_text.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr uint32_t kIdleGapsShown = 100;

std::string GpuText(const v1::Worker& worker, const std::string& gpu) {
  return absl::StrCat(WorkerText(worker), ", GPU ", EscapeControls(gpu));
}

void DrawGpus(Workspace& workspace, const v1::BreakdownResponse& breakdown) {
  if (!BeginDataTable("gpus", {{"GPU"},
                               {"Span", 80, true},
                               {"Idle", 110, true},
                               {"Compute", 110, true},
                               {"Communication", 110, true},
                               {"Overlap", 110, true},
                               {"Memory", 110, true}})) {
    return;
  }
  const Theme& theme = CurrentTheme();
  ForVisibleRows(breakdown.rows_size(), [&](int i) {
    const v1::BreakdownRow& row = breakdown.rows(i);
    const v1::GpuTime& time = row.time();
    if (TableRow(i)) ShowWorkerSpot(workspace, row.worker(), row.spot());
    Text(absl::StrCat(GpuText(row.worker(), row.gpu()),
                      row.has_step() ? absl::StrCat(", step ", row.step()) : ""));
    NumberCell(FormatDuration(time.span_ns()));
    const auto share = [&](int64_t part_ns, ImU32 color) {
      BarCell(FormatDuration(part_ns), 1.0F * part_ns / std::max<int64_t>(time.span_ns(), 1),
              color);
    };
    share(time.idle_ns(), theme.error);
    share(time.compute_ns(), theme.good);
    share(time.comm_ns(), theme.warning);
    share(time.overlap_ns(), theme.accent);
    share(time.memory_ns(), theme.dim_text);
  });
  ImGui::EndTable();
}

void DrawIdleGaps(Workspace& workspace, const v1::BreakdownResponse& breakdown) {
  if (!BeginDataTable("gaps", {{"GPU", 200},
                               {"Idle from", 130, true},
                               {"For", 130, true},
                               {"The CPU was in"},
                               {"Then ran"}})) {
    return;
  }
  ForVisibleRows(breakdown.idle_gaps_size(), [&](int i) {
    const v1::IdleGap& gap = breakdown.idle_gaps(i);
    if (TableRow(i)) ShowWorkerSpot(workspace, gap.worker(), gap.spot());
    Text(GpuText(gap.worker(), gap.gpu()));
    NumberCell(workspace.time_style().Format(gap.spot().start_ns()));
    BarCell(FormatDuration(gap.spot().dur_ns()),
            1.0F * gap.spot().dur_ns() / breakdown.idle_gaps(0).spot().dur_ns(),
            CurrentTheme().error);
    TextCell(DescribeCpuDuring(gap));
    ImGui::TableNextColumn();
    EventNameText(gap.next());
  });
  ImGui::EndTable();
}

class BreakdownPanel : public Panel {
 public:
  const char* title() const override { return "Breakdown"; }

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
    const v1::BreakdownResponse* breakdown = LatestAnswer(workspace, request, &breakdown_);
    if (breakdown == nullptr) return;
    DrawFinding(breakdown->finding(), /*alarming=*/false);
    if (breakdown->rows().empty()) return;
    view_ == View::kIdleGaps ? DrawIdleGaps(workspace, *breakdown)
                             : DrawGpus(workspace, *breakdown);
  }

 private:
  enum class View { kGpus, kSteps, kIdleGaps };

  Remote<v1::BreakdownRequest, v1::BreakdownResponse> breakdown_{&AnalysisStub::Breakdown};
  View view_ = View::kGpus;
};

}  // namespace

std::unique_ptr<Panel> NewBreakdownPanel() { return std::make_unique<BreakdownPanel>(); }

}  // namespace tracectl::gui
