#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/strings/str_cat.h"
#include "clients/common/display_text.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/panels/panel.h"
#include "clients/gui/state/ranges.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"
#include "util/units.h"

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
    *request.mutable_filter() = workspace.shown_filter();
    *request.mutable_filter()->mutable_range() = AbsoluteRange(*range);
    request.set_order(kRangeOrders[sorted_column_]);
    request.set_limit(kMaxRangeRows);
    // Each step of a drag would start a scan that the next step cancels.
    if (!ImGui::IsMouseDragging(ImGuiMouseButton_Left)) {
      totals_.Want(workspace.calls(), request, workspace.version());
    }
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
    ImGuiListClipper clipper;
    for (clipper.Begin(totals.rows_size()); clipper.Step();) {
      for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
        const v1::StatsRow& row = totals.rows(i);
        if (TableRow(i)) workspace.ShowSpot(row.longest());
        EventNameText(row.label().name());
        ImGui::TableNextColumn();
        DimText(EscapeControls(row.label().category()));
        NumberCell(FormatCount(static_cast<int64_t>(row.count())));
        BarCell(FormatDuration(row.total_ns()), static_cast<float>(row.total_ns()) / largest_ns,
                CurrentTheme().accent);
        NumberCell(FormatDuration(row.self_ns()));
        NumberCell(FormatDuration(row.p50_ns()));
        NumberCell(FormatDuration(row.max_ns()));
      }
    }
    ImGui::EndTable();
  }

  Remote<v1::StatsRequest, v1::StatsResponse> totals_{&v1::AnalysisService::Stub::Stats};
  int sorted_column_ = kRangeTotalColumn;
};

}  // namespace

std::unique_ptr<Panel> NewRangePanel() { return std::make_unique<RangePanel>(); }

}  // namespace tracectl::gui
