#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/table.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/analysis_text.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

using v1::StatsRequest;

constexpr uint32_t kMaxStatsRows = 2000;
constexpr int kStatsTotalColumn = 3;
constexpr float kHistogramWidth = 300;

// For each column of the table.
constexpr StatsRequest::Order kStatsOrders[] = {
    StatsRequest::ORDER_KEYS,  StatsRequest::ORDER_KEYS, StatsRequest::ORDER_COUNT,
    StatsRequest::ORDER_TOTAL, StatsRequest::ORDER_SELF, StatsRequest::ORDER_MIN,
    StatsRequest::ORDER_P50,   StatsRequest::ORDER_P99,  StatsRequest::ORDER_MAX,
    StatsRequest::ORDER_GPU};

void DrawHistogram(const v1::StatsResponse& stats) {
  if (stats.histogram().empty()) return;
  const float line_height = ImGui::GetTextLineHeightWithSpacing();
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const ImVec2 bar(room.x / stats.histogram_size(), std::max(room.y - line_height - 6, 20.0F));
  uint64_t tallest = 1;
  for (const auto& bin : stats.histogram()) tallest = std::max(tallest, bin.count());
  for (int i = 0; i < stats.histogram_size(); ++i) {
    const v1::StatsResponse::Bin& bin = stats.histogram(i);
    ImGui::SetCursorScreenPos({at.x + i * bar.x, at.y});
    ImGui::Dummy(bar);
    const float height = bin.count() == 0 ? 0 : std::max(2.0F, bar.y * bin.count() / tallest);
    const ImVec2 corner = ImGui::GetItemRectMax();
    ImGui::GetWindowDrawList()->AddRectFilled(
        {corner.x - bar.x + 1, corner.y - height}, corner,
        WithAlpha(CurrentTheme().accent, ImGui::IsItemHovered() ? 1 : 0.7F));
    Hint(absl::StrCat(CountOf(bin.count(), "slice"), " from ", FormatDuration(bin.from_ns()),
                      " to ", FormatDuration(bin.to_ns())));
  }
  const ImVec2 axis(at.x, at.y + bar.y + 3);
  const ImU32 color = CurrentTheme().dim_text;
  DrawText(FontRole::kSmall, axis, color, FormatDuration(stats.all().min_ns()));
  DrawFittedText(FontRole::kSmall, axis, room.x, color, FormatDuration(stats.all().max_ns()), 1);
}

class StatsPanel : public Panel {
 public:
  const char* title() const override { return "Stats"; }

  void Draw(Workspace& workspace) override {
    DrawKeys();
    DrawScope(workspace);
    StatsRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.shown_filter());
    // Another key splits the chosen name.
    if (chosen_ && key_ != StatsRequest::KEY_NAME) NarrowToChosen(request.mutable_filter());
    request.add_keys(key_);
    request.set_order(kStatsOrders[sorted_column_]);
    request.set_limit(kMaxStatsRows);
    const v1::StatsResponse* stats = LatestAnswer(workspace, request, &stats_);
    if (stats == nullptr) return;
    DrawFinding(DescribeStats(*stats), /*alarming=*/false);
    if (ImGui::BeginChild("rows", {chosen_ ? -kHistogramWidth - 14 : 0, 0})) {
      DrawTable(workspace, *stats);
    }
    ImGui::EndChild();
    if (!chosen_) return;
    ImGui::SameLine(0, 14);
    if (ImGui::BeginChild("histogram")) DrawChosen(workspace, request.filter());
    ImGui::EndChild();
  }

 private:
  void DrawKeys() {
    constexpr const char* kKeys[] = {"By name", "By rank", "By track", "By step"};
    for (size_t i = 0; i < std::size(kKeys); ++i) {
      const auto key = static_cast<StatsRequest::Key>(StatsRequest::KEY_NAME + i);
      if (FlatButton(kKeys[i], key_ == key)) {
        key_ = key;
        sorted_column_ = key == StatsRequest::KEY_NAME ? kStatsTotalColumn : 0;
      }
      ImGui::SameLine();
    }
  }

  void NarrowToChosen(v1::Filter* filter) const {
    filter->clear_names();
    filter->add_names(chosen_->name());
    filter->clear_categories();
    filter->add_categories(chosen_->category());
  }

  void DrawChosen(Workspace& workspace, const v1::Filter& filter) {
    StatsRequest request;
    *request.mutable_filter() = filter;
    NarrowToChosen(request.mutable_filter());
    request.set_histogram(true);
    const std::string name = chosen_->name();
    if (Link("All names")) chosen_.reset();
    ImGui::SameLine(0, 12);
    EventNameText(name);
    if (const auto* stats = LatestAnswer(workspace, request, &histogram_)) DrawHistogram(*stats);
  }

  void DrawTable(Workspace& workspace, const v1::StatsResponse& stats) {
    if (!BeginDataTable("stats",
                        {{key_ == StatsRequest::KEY_NAME ? "Name" : "Group"},
                         {"Category", 120},
                         {"Count", 70, true},
                         {"Total", 130, true},
                         {"Self", 66, true},
                         {"Shortest", 66, true},
                         {"Median", 66, true},
                         {"99%", 66, true},
                         {"Longest", 66, true},
                         {"GPU time", 70, true}},
                        &sorted_column_)) {
      return;
    }
    int64_t largest_ns = 1;
    for (const v1::StatsRow& row : stats.rows()) largest_ns = std::max(largest_ns, row.total_ns());
    ForVisibleRows(stats.rows_size(), [&](int i) {
      const v1::StatsRow& row = stats.rows(i);
      if (TableRow(i)) {
        workspace.ShowSpot(row.longest());
        if (row.has_label()) chosen_ = row.label();
      }
      const std::string keys = EscapeControls(DescribeKeys(row));
      row.has_label() ? EventNameText(row.label().name()) : Text(keys.empty() ? "none" : keys);
      TextCell(row.label().category(), CurrentTheme().dim_text);
      NumberCell(FormatCount(row.count()));
      BarCell(FormatDuration(row.total_ns()), 1.0F * row.total_ns() / largest_ns,
              CurrentTheme().accent);
      for (const int64_t time_ns :
           {row.self_ns(), row.min_ns(), row.p50_ns(), row.p99_ns(), row.max_ns()}) {
        NumberCell(FormatDuration(time_ns));
      }
      NumberCell(row.has_label() && row.gpu_ns() > 0 ? FormatDuration(row.gpu_ns()) : "");
    });
    ImGui::EndTable();
  }

  Remote<StatsRequest, v1::StatsResponse> stats_{&AnalysisStub::Stats};
  Remote<StatsRequest, v1::StatsResponse> histogram_{&AnalysisStub::Stats};
  StatsRequest::Key key_ = StatsRequest::KEY_NAME;
  int sorted_column_ = kStatsTotalColumn;
  std::optional<v1::Label> chosen_;
};

}  // namespace

std::unique_ptr<Panel> NewStatsPanel() { return std::make_unique<StatsPanel>(); }

}  // namespace tracectl::gui
