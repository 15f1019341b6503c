#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/state/keys.h"
#include "present/display_text.h"
#include "present/tables/sql_table.h"
#include "tracectl/v1/sql_service.grpc.pb.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr uint64_t kMaxSqlRows = 10'000;

constexpr std::pair<const char*, const char*> kSqlExamples[] = {
    {"The longest slices",
     "SELECT name, dur_ns, start_ns, track, id\nFROM events\nWHERE kind = 'slice'\n"
     "ORDER BY dur_ns DESC LIMIT 100"},
    {"Kernels by total time",
     "SELECT name, count(*) AS calls,\n  sum(dur_ns) AS total_ns, max(dur_ns), id\nFROM events\n"
     "WHERE cat = 'kernel'\nGROUP BY name ORDER BY total_ns DESC"},
    {"Operators by the GPU time they launch",
     "SELECT name, gpu_ns, dur_ns, start_ns, id\nFROM events\nWHERE cat = 'cpu_op'\n"
     "ORDER BY gpu_ns DESC LIMIT 100"},
    {"The slowest steps",
     "SELECT step, rank, dur_ns, start_ns\nFROM steps\nORDER BY dur_ns DESC LIMIT 100"},
    {"Every column of some events", "SELECT * FROM events LIMIT 100"},
};

absl::StatusOr<v1::SqlBatch> FetchSqlRows(CallScope& scope, const v1::SqlRequest& request) {
  v1::SqlBatch all;
  RETURN_IF_ERROR(scope.Stream(&v1::SqlService::Stub::Sql, request,
                               [&](const v1::SqlBatch& batch) { all.MergeFrom(batch); }));
  return all;
}

// Goes to the event that a row names, or else to its time.
void ShowSqlRow(Workspace& workspace, const v1::SqlBatch& answer, const v1::SqlBatch::Row& row) {
  const auto value = [&](absl::string_view name) -> const v1::SqlValue& {
    for (int i = 0; i < std::min(answer.columns_size(), row.values_size()); ++i) {
      if (absl::EqualsIgnoreCase(answer.columns(i).name(), name)) return row.values(i);
    }
    return v1::SqlValue::default_instance();
  };
  for (const char* name : {"id", "to_id", "from_id", "launch", "parent"}) {
    if (value(name).has_text()) return workspace.ShowEventWithId(value(name).text());
  }
  if (!value("start_ns").has_integer())
    return workspace.Notify("Add id or start_ns to the query, and its rows lead to the timeline");
  v1::Spot spot;
  spot.set_start_ns(ClampTime(value("start_ns").integer()));
  spot.set_dur_ns(value("end_ns").has_integer()
                      ? ClampTime(value("end_ns").integer()) - spot.start_ns()
                      : value("dur_ns").integer());
  const v1::SqlValue& rank = value("rank");
  workspace.ShowSpot(spot,
                     rank.has_integer() ? std::optional<int32_t>(rank.integer()) : std::nullopt);
}

void DrawSqlGuide() {
  WrappedText("The dialect is SQLite's. A row with an id or a start_ns leads to the timeline.",
              CurrentTheme().dim_text);
  ImGui::Spacing();
  const ScopedFont mono(FontRole::kMono);
  WrappedText(kSqlTablesGuide, CurrentTheme().dim_text);
}

class SqlPanel : public Panel {
 public:
  const char* title() const override { return "SQL"; }

  void Draw(Workspace& workspace) override {
    if (ImGui::BeginChild("query", {ImGui::GetContentRegionAvail().x * 0.33F, 0}))
      DrawEditor(workspace);
    ImGui::EndChild();
    ImGui::SameLine(0, 14);
    if (ImGui::BeginChild("answer")) DrawAnswer(workspace);
    ImGui::EndChild();
  }

 private:
  void DrawEditor(Workspace& workspace) {
    bool run = ImGui::GetIO().KeyCtrl && IsKeyPressed(kKeyEnter, /*repeat=*/false);
    if (answer_.loading()) {
      if (Button("Stop")) answer_.Reset();
    } else {
      run |= Button("Run", true);
      Hint("Run the query", "Ctrl+Enter");
    }
    ImGui::SameLine();
    if (BeginDropDown("examples", "Examples")) {
      for (const auto& [name, query] : kSqlExamples) {
        if (!MenuLine(name)) continue;
        query_ = query;
        run = true;
      }
      ImGui::EndPopup();
    }
    ImGui::SameLine(0, 14);
    DrawScope(workspace, Scope::kArea);
    CodeField(&query_);
    if (!run) return;
    v1::SqlRequest request;
    *request.mutable_filter() = workspace.AreaFilter();
    request.set_query(query_);
    request.set_limit(kMaxSqlRows);
    // A query may be costly, so it runs only when it is told to.
    answer_.Reset();
    answer_.Want(workspace.calls(), request, 0);
    table_.SortBy({});
  }

  void DrawAnswer(Workspace& workspace) {
    ImGui::AlignTextToFramePadding();
    if (answer_.loading()) return DimText("Working…");
    if (!answer_.status().ok()) {
      const ScopedFont mono(FontRole::kMono);
      WrappedText(EscapeControlsInLines(answer_.status().message()), CurrentTheme().error);
      ImGui::Spacing();
      return WrappedText(kSqlTablesGuide, CurrentTheme().dim_text);
    }
    const std::shared_ptr<const v1::SqlBatch> answer = answer_.last_reply();
    if (answer == nullptr) {
      return DrawSqlGuide();
    }
    BoldText(absl::StrCat(answer->truncated() ? "The first " : "",
                          CountOf(answer->rows_size(), "row"),
                          answer->columns_size() > TableView::kMaxColumns
                              ? absl::StrCat("; the first ", TableView::kMaxColumns, " columns")
                              : ""));
    const auto table_of = [](const v1::SqlBatch& all) { return SqlTable(all, all); };
    if (const std::optional<int> row = table_.Draw(workspace, answer, table_of))
      ShowSqlRow(workspace, *answer, answer->rows(*row));
  }

  std::string query_ = kSqlExamples[0].second;
  Remote<v1::SqlRequest, v1::SqlBatch> answer_{FetchSqlRows};
  TableView table_;
};

}  // namespace

std::unique_ptr<Panel> NewSqlPanel() { return std::make_unique<SqlPanel>(); }

}  // namespace tracectl::gui
