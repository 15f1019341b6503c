#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/flame_view.h"
#include "clients/gui/panels/panel.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr uint32_t kMaxRangeRows = 200;

void DrawRangeHeading(Workspace& workspace, const TimeSpan& range,
                      const v1::StatsResponse* totals) {
  const TimeStyle style = workspace.time_style();
  ImGui::AlignTextToFramePadding();
  BoldText(FormatDuration(range.length_ns()));
  std::string text =
      absl::StrCat("from ", style.Format(range.begin_ns), OnMeasuredTracks(workspace));
  if (totals != nullptr) {
    absl::StrAppend(
        &text, "  ·  ", CountOf(static_cast<int64_t>(totals->all().count()), "slice"),
        totals->all().count() == 1 ? " starts" : " start", " in it",
        workspace.view().rank_shifts.empty() ? "" : ", by each rank's own clock",
        totals->total_rows() > kMaxRangeRows
            ? absl::StrCat("; the top ", kMaxRangeRows, " of ", totals->total_rows(), " names")
            : "");
  }
  ImGui::SameLine();
  FittedText(text, Cut::kEnd, CurrentTheme().dim_text);
}

// Stats has the rest, for the same area.
OutputTable TotalsTable(const v1::StatsResponse& stats) {
  constexpr absl::string_view kLeftOut[] = {"Min", "P50", "P99", "Max", "Backward"};
  OutputTable table = StatsTable(stats);
  for (OutputColumn& column : table.columns) {
    if (std::ranges::count(kLeftOut, column.title) > 0) column.title.clear();
  }
  return table;
}

// The totals of the measured area, beside its flame graph.
class RangePanel : public Panel {
 public:
  const char* title() const override { return kRangePanel; }

  void Draw(Workspace& workspace) override {
    const std::optional<TimeSpan> range = workspace.view().measured;
    if (!range)
      return DimText("Hold Shift and drag across some tracks to see their totals and flame graph.");
    if (ImGui::BeginChild("totals", {ImGui::GetContentRegionAvail().x * 0.56F, 0}))
      DrawTotals(workspace, *range);
    ImGui::EndChild();
    ImGui::SameLine(0, 14);
    if (ImGui::BeginChild("graph")) {
      flame_.DrawControls(workspace);
      flame_.DrawGraph(workspace);
    }
    ImGui::EndChild();
  }

 private:
  void DrawTotals(Workspace& workspace, const TimeSpan& range) {
    v1::StatsRequest request;
    *request.mutable_filter() = workspace.AreaFilter();
    request.set_order(StatsOrderFor(table_.order()));
    request.set_limit(kMaxRangeRows);
    AskUnlessDragging(workspace, request, absl::Milliseconds(500), &totals_);
    DrawRangeHeading(workspace, range, totals_.last_reply().get());
    if (ErrorText(totals_.status()) || totals_.last_reply() == nullptr) return;
    table_.Draw(workspace, totals_.last_reply(), TotalsTable);
  }

  Remote<v1::StatsRequest, v1::StatsResponse> totals_{&AnalysisStub::Stats};
  TableView table_{{.order = {"Total"}}};
  FlameView flame_;
};

}  // namespace

std::unique_ptr<Panel> NewRangePanel() { return std::make_unique<RangePanel>(); }

}  // namespace tracectl::gui
