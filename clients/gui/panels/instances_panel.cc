#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "clients/gui/panels/panel_actions.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr int kInstancesPerPage = 500;
constexpr char kStartColumn[] = "Start";
constexpr char kDurationColumn[] = "Duration";

// The pages that have been scrolled to.
struct InstancePages {
  int size() const {
    const v1::FindHitResponse& last = *pages.back();
    return static_cast<int>(pages.size() - 1) * kInstancesPerPage + (last.has_hit() ? 1 : 0) +
           last.further_size();
  }
  const v1::Event& operator[](int index) const {
    const v1::FindHitResponse& page = *pages[index / kInstancesPerPage];
    return index % kInstancesPerPage == 0 ? page.hit()
                                          : page.further(index % kInstancesPerPage - 1);
  }
  bool complete() const { return pages.back()->further_size() + 1 < kInstancesPerPage; }

  std::vector<std::shared_ptr<const v1::FindHitResponse>> pages;
};

OutputTable InstanceTable(const InstancePages& events) {
  const auto rows = [&events](RowSink add) {
    bool names_differ = false;
    for (int i = 0; i < events.size(); ++i)
      names_differ |= events[i].label().name() != events[0].label().name();
    for (int i = 0; i < events.size(); ++i) {
      const v1::Event& event = events[i];
      const v1::Track& track = event.track();
      const bool open = !event.has_dur_ns();
      const int64_t so_far_ns =
          TimeSpan::Between(event.start_ns(), track.source_end_ns()).length_ns();
      add({{event.start_ns(),
            Cell::If(track.kind() == v1::EVENT_KIND_SLICE, open ? so_far_ns : event.dur_ns()),
            Cell::If(open, "still open"), Cell::If(event.has_value(), event.value()),
            Cell::If(track.has_rank(), track.rank()), track.process(), track.name(),
            Cell::If(names_differ, event.label().name())}});
    }
  };
  return {{{"", kStartColumn, ColumnType::kEventTime},
           {"", kDurationColumn, ColumnType::kDuration, kIfAny, Bar::kPlain},
           {"", "State", ColumnType::kWord, kIfAny},
           {"", "Value", ColumnType::kNumber, kIfAny},
           {"", "Rank", ColumnType::kInteger, kIfAny},
           {"", "Process"},
           {"", "Track"},
           {"", "Name", ColumnType::kName, kIfAny}},
          rows};
}

// Leaves out the patterns that follow the first, which NarrowToLabel adds for the same name.
std::string TitleOfNames(const v1::Filter& filter) {
  std::string title = filter.names(0);
  for (int i = 1; i < filter.names_size(); ++i) {
    if (!filter.names(i).ends_with('*')) absl::StrAppend(&title, ", ", filter.names(i));
  }
  return title;
}

void DrawHistogram(const v1::StatsResponse& stats) {
  const v1::StatsRow& all = stats.all();
  FittedText(absl::StrCat("Total ", FormatDuration(all.total_ns()), "  ·  P50 ",
                          FormatDuration(all.p50_ns()), "  ·  P99 ", FormatDuration(all.p99_ns())),
             Cut::kEnd, CurrentTheme().dim_text);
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
  DrawText(FontRole::kSmall, axis, color, FormatDuration(all.min_ns()));
  DrawFittedText(FontRole::kSmall, axis, room.x, color, FormatDuration(all.max_ns()), 1);
}

// Lists the events of one name: that of the selected event, or one that another panel asked for.
// The daemon sorts them, and sends a page at a time as the list scrolls.
class InstancesPanel : public Panel {
 public:
  const char* title() const override { return kInstancesPanel; }

  bool Take(Workspace& workspace, const FollowUp& follow_up) override {
    const auto* request = std::get_if<v1::QueryRequest>(&follow_up);
    if (request == nullptr) return false;
    named_ = request->filter();
    wants_mark_ = true;
    seen_selections_ = workspace.selection().changes();
    return true;
  }

  void Draw(Workspace& workspace) override {
    FollowSelection(workspace.selection());
    if (named_.names().empty()) {
      return DimText("Select an event, or right-click a name in a table, to list its instances.");
    }
    v1::Filter filter = workspace.AreaFilter();
    *filter.mutable_names() = named_.names();
    if (!named_.categories().empty()) *filter.mutable_categories() = named_.categories();
    DrawHeading(workspace, filter);
    if (!Load(workspace, filter)) return;

    v1::StatsRequest spread;
    *spread.mutable_filter() = filter;
    spread.set_histogram(true);
    spread.set_limit(0);
    AskUnlessDragging(workspace, spread, absl::Seconds(2), &spread_);
    const v1::StatsResponse* stats = spread_.last_reply().get();
    const bool spreads = stats != nullptr && stats->histogram_size() > 1;
    if (ImGui::BeginChild("rows", {spreads ? ImGui::GetContentRegionAvail().x * 0.68F : 0, 0})) {
      if (const std::optional<int> row = table_.Draw(workspace, listed_, InstanceTable)) {
        workspace.ShowEvent((*listed_)[*row]);
        seen_selections_ = workspace.selection().changes();
      }
      MarkSelected(workspace);
    }
    ImGui::EndChild();
    if (!spreads) return;
    ImGui::SameLine(0, 14);
    if (ImGui::BeginChild("histogram")) DrawHistogram(*stats);
    ImGui::EndChild();
  }

 private:
  void FollowSelection(const SelectedEvent& selection) {
    if (selection.changes() == seen_selections_ || selection.details() == nullptr) return;
    seen_selections_ = selection.changes();
    wants_mark_ = true;
    named_.Clear();
    NarrowToLabel(FoldedLabel(selection.details()->response.event().label()), &named_);
  }

  void MarkSelected(Workspace& workspace) {
    if (first_.reply() == nullptr || !std::exchange(wants_mark_, false)) return;
    const std::string id = workspace.selection().id();
    for (int row = 0; row < listed_->size(); ++row) {
      if ((*listed_)[row].id() == id) table_.Mark(row);
    }
    workspace.calls().clock().RequestFrame();
  }

  void DrawHeading(Workspace& workspace, const v1::Filter& filter) {
    v1::CountRequest request;
    *request.mutable_filter() = filter;
    AskUnlessDragging(workspace, request, absl::Seconds(2), &count_);
    const std::optional<int> row = table_.current();
    std::string counted;
    if (const v1::CountResponse* count = count_.reply()) {
      counted = absl::StrCat(row ? FormatCount(*row + 1) + " of " : "",
                             CountOf(static_cast<int64_t>(count->count()), "instance"));
    }
    ImGui::AlignTextToFramePadding();
    EventNameText(TitleOfNames(named_), FontRole::kBold, ImGui::GetContentRegionAvail().x * 0.4F);
    ImGui::SameLine(0, 14);
    if (Button("Previous")) table_.Step(-1);
    Hint("The row above", "Shift+N");
    ImGui::SameLine(0, 4);
    if (Button("Next")) table_.Step(1);
    Hint("The row below", "N");
    ImGui::SameLine(0, 14);
    Text(counted);
    ImGui::SameLine(0, 14);
    DrawScope(workspace, Scope::kArea);
  }

  // Returns whether there is a list to show.
  bool Load(Workspace& workspace, const v1::Filter& filter) {
    v1::FindHitRequest request;
    *request.mutable_filter() = filter;
    request.set_by_duration(table_.order().title == kDurationColumn);
    request.set_backward(table_.order().descending);
    request.set_further(kInstancesPerPage - 1);
    // A growing log does not take the list away from someone who has scrolled far down it.
    const bool scrolled = listed_ != nullptr && listed_->pages.size() > 1;
    version_ = scrolled ? std::max(version_, workspace.session().structure_version())
                        : workspace.version();
    if (!ImGui::IsMouseDragging(ImGuiMouseButton_Left))
      first_.Want(workspace.calls(), request, version_, absl::Seconds(2));
    if (ErrorText(first_.status()) || ErrorText(next_.status())) return false;
    if (first_.last_reply() == nullptr) {
      DimText("Working…");
      return false;
    }
    if (listed_ == nullptr || listed_->pages.front() != first_.last_reply()) {
      listed_ = std::make_shared<InstancePages>(InstancePages{{first_.last_reply()}});
      next_.Reset();
      const std::string key = request.SerializeAsString();
      if (std::exchange(listed_key_, key) != key) table_.Rewind();
      ChooseOrderThatTells();
    } else if (first_.reply() != nullptr && !listed_->complete() && table_.lines_below() < 100) {
      LoadNextPage(workspace, request);
    }
    return true;
  }

  // Instants and counters have no length to be sorted by.
  void ChooseOrderThatTells() {
    const v1::FindHitResponse& first = *listed_->pages.front();
    if (first.has_hit() && first.hit().track().kind() != v1::EVENT_KIND_SLICE &&
        table_.order().title == kDurationColumn) {
      table_.SortBy({kStartColumn, /*descending=*/false});
    }
  }

  void LoadNextPage(Workspace& workspace, v1::FindHitRequest request) {
    const v1::Event& last = (*listed_)[listed_->size() - 1];
    request.set_from_id(last.id());
    if (last.has_dur_ns()) request.set_from_dur_ns(last.dur_ns());
    next_.Want(workspace.calls(), request, version_);
    if (next_.reply() == nullptr) return;
    auto longer = std::make_shared<InstancePages>(*listed_);
    longer->pages.push_back(next_.last_reply());
    listed_ = longer;
  }

  // Only its names and categories are set.
  v1::Filter named_;
  uint64_t seen_selections_ = 0;
  bool wants_mark_ = false;
  uint64_t version_ = 0;
  Remote<v1::CountRequest, v1::CountResponse> count_{&TraceStub::Count};
  Remote<v1::StatsRequest, v1::StatsResponse> spread_{&AnalysisStub::Stats};
  Remote<v1::FindHitRequest, v1::FindHitResponse> first_{&TraceStub::FindHit};
  Remote<v1::FindHitRequest, v1::FindHitResponse> next_{&TraceStub::FindHit};
  std::shared_ptr<const InstancePages> listed_;
  std::string listed_key_;
  TableView table_{{.order = {kDurationColumn}, .sortable = {kStartColumn, kDurationColumn}}};
};

}  // namespace

std::unique_ptr<Panel> NewInstancesPanel() { return std::make_unique<InstancesPanel>(); }

}  // namespace tracectl::gui
