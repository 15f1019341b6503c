#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/analysis_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

using v1::StatsRequest;

constexpr uint32_t kMaxStatsRows = 2000;
constexpr float kHistogramWidth = 300;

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

  bool Take(Workspace& workspace, const FollowUp& follow_up) override {
    const auto* request = std::get_if<StatsRequest>(&follow_up);
    if (request == nullptr) return false;
    chosen_.reset();
    SetKey(request->keys().empty() ? StatsRequest::KEY_NAME : request->keys(0));
    if (request->order() != StatsRequest::ORDER_UNSPECIFIED)
      sorted_by_ = StatsOrderNames()[request->order() - StatsRequest::ORDER_TOTAL];
    workspace.view().tracks.SetDevice(request->filter().device());
    return true;
  }

  void Draw(Workspace& workspace) override {
    DrawKeys();
    DrawScope(workspace);
    StatsRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.shown_filter());
    // Another key splits the chosen name.
    if (chosen_ && key_ != StatsRequest::KEY_NAME) NarrowToChosen(request.mutable_filter());
    request.add_keys(key_);
    request.set_order(StatsOrderFor(sorted_by_));
    request.set_limit(kMaxStatsRows);
    const auto stats = LatestAnswer(workspace, request, &stats_);
    if (stats == nullptr) return;
    DrawFindings({{DescribeStats(*stats)}});
    if (ImGui::BeginChild("rows", {chosen_ ? -kHistogramWidth - 14 : 0, 0})) {
      const std::optional<int> row = table_.Draw(workspace, stats, StatsTable, &sorted_by_);
      // A module's class is no name that a filter could choose.
      if (row && key_ != StatsRequest::KEY_MODULE && stats->rows(*row).has_label()) {
        chosen_ = stats->rows(*row).label();
      }
    }
    ImGui::EndChild();
    if (!chosen_) return;
    ImGui::SameLine(0, 14);
    if (ImGui::BeginChild("histogram")) DrawChosen(workspace, request.filter());
    ImGui::EndChild();
  }

 private:
  void SetKey(StatsRequest::Key key) {
    key_ = key;
    if (key == StatsRequest::KEY_MODULE) chosen_.reset();
    const bool named = key == StatsRequest::KEY_NAME || key == StatsRequest::KEY_MODULE;
    sorted_by_ = named ? "total" : StatsKeyNames()[key - StatsRequest::KEY_NAME];
  }

  void DrawKeys() {
    auto key = StatsRequest::KEY_NAME;
    for (const std::string& name : StatsKeyNames()) {
      if (FlatButton("By " + name, key_ == key)) SetKey(key);
      ImGui::SameLine();
      key = static_cast<StatsRequest::Key>(key + 1);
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
    if (const auto stats = LatestAnswer(workspace, request, &histogram_)) DrawHistogram(*stats);
  }

  Remote<StatsRequest, v1::StatsResponse> stats_{&AnalysisStub::Stats};
  Remote<StatsRequest, v1::StatsResponse> histogram_{&AnalysisStub::Stats};
  StatsRequest::Key key_ = StatsRequest::KEY_NAME;
  TableView table_;
  std::string sorted_by_ = "total";
  std::optional<v1::Label> chosen_;
};

}  // namespace

std::unique_ptr<Panel> NewStatsPanel() { return std::make_unique<StatsPanel>(); }

}  // namespace tracectl::gui
