#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/table.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr uint32_t kMaxRangeRows = 200;
constexpr int kRangeTotalColumn = 3;

// For each column of the table.
constexpr v1::StatsRequest::Order kRangeOrders[] = {
    v1::StatsRequest::ORDER_KEYS,  v1::StatsRequest::ORDER_KEYS, v1::StatsRequest::ORDER_COUNT,
    v1::StatsRequest::ORDER_TOTAL, v1::StatsRequest::ORDER_SELF, v1::StatsRequest::ORDER_P50,
    v1::StatsRequest::ORDER_MAX};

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
    request.set_order(kRangeOrders[sorted_column_]);
    request.set_limit(kMaxRangeRows);
    AskUnlessDragging(workspace, request, absl::Milliseconds(500), &totals_);
    DrawRangeHeading(workspace, *range, totals_.last_reply().get());
    ImGui::Spacing();
    if (ErrorText(totals_.status()) || totals_.last_reply() == nullptr) return;
    DrawTable(workspace, *totals_.last_reply());
  }

 private:
  void DrawTable(Workspace& workspace, const v1::StatsResponse& totals) {
    if (!BeginDataTable("totals",
                        {{"Name"},
                         {"Category", 150},
                         {"Count", 80, true},
                         {"Total", 170, true},
                         {"Self", 80, true},
                         {"Median", 80, true},
                         {"Longest", 80, true}},
                        &sorted_column_)) {
      return;
    }
    int64_t largest_ns = 1;
    for (const v1::StatsRow& row : totals.rows()) largest_ns = std::max(largest_ns, row.total_ns());
    ForVisibleRows(totals.rows_size(), [&](int i) {
      const v1::StatsRow& row = totals.rows(i);
      if (TableRow(i)) workspace.ShowSpot(row.longest());
      EventNameText(row.label().name());
      TextCell(row.label().category(), CurrentTheme().dim_text);
      NumberCell(FormatCount(static_cast<int64_t>(row.count())));
      BarCell(FormatDuration(row.total_ns()), static_cast<float>(row.total_ns()) / largest_ns,
              CurrentTheme().accent);
      NumberCell(FormatDuration(row.self_ns()));
      NumberCell(FormatDuration(row.p50_ns()));
      NumberCell(FormatDuration(row.max_ns()));
    });
    ImGui::EndTable();
  }

  Remote<v1::StatsRequest, v1::StatsResponse> totals_{&AnalysisStub::Stats};
  int sorted_column_ = kRangeTotalColumn;
};

}  // namespace

std::unique_ptr<Panel> NewRangePanel() { return std::make_unique<RangePanel>(); }

}  // namespace tracectl::gui
