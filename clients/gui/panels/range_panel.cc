#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr uint32_t kMaxRangeRows = 200;

void DrawRangeHeading(Workspace& workspace, const TimeSpan& range,
                      const v1::StatsResponse* totals) {
  const TimeStyle style = workspace.time_style();
  BoldText(FormatDuration(range.length_ns()));
  ImGui::SameLine(0, 12);
  DimText(absl::StrCat(style.Format(range.begin_ns), " to ", style.Format(range.end_ns)));
  if (totals == nullptr) return;
  ImGui::SameLine(0, 12);
  DimText(absl::StrCat(
      "·   ", CountOf(static_cast<int64_t>(totals->all().count()), "slice"),
      totals->all().count() == 1 ? " starts" : " start", " in it",
      workspace.view().rank_shifts.empty() ? "" : ", by each rank's own clock",
      totals->total_rows() > kMaxRangeRows
          ? absl::StrCat("; the top ", kMaxRangeRows, " of ", totals->total_rows(), " names")
          : ""));
}

class RangePanel : public Panel {
 public:
  const char* title() const override { return kRangePanel; }

  void Draw(Workspace& workspace) override {
    const std::optional<TimeSpan>& range = workspace.view().measured;
    if (!range) return DimText("Hold Shift and drag across the timeline to see a range's totals.");
    v1::StatsRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.shown_filter());
    request.set_order(StatsOrderFor(sorted_by_));
    request.set_limit(kMaxRangeRows);
    AskUnlessDragging(workspace, request, absl::Milliseconds(500), &totals_);
    DrawRangeHeading(workspace, *range, totals_.last_reply().get());
    ImGui::Spacing();
    if (ErrorText(totals_.status()) || totals_.last_reply() == nullptr) return;
    table_.Draw(workspace, totals_.last_reply(), StatsTable, &sorted_by_);
  }

 private:
  Remote<v1::StatsRequest, v1::StatsResponse> totals_{&AnalysisStub::Stats};
  TableView table_;
  std::string sorted_by_ = "total";
};

}  // namespace

std::unique_ptr<Panel> NewRangePanel() { return std::make_unique<RangePanel>(); }

}  // namespace tracectl::gui
