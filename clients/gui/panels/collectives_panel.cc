#include <cstdint>
#include <memory>
#include <set>
#include <utility>

#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/tables/kernel_tables.h"

namespace tracectl::gui {
namespace {

using v1::CollectivesRequest;

constexpr uint32_t kMaxCollectiveRows = 2000;

// An operation is not what its kernels are called, so it has no colour and no instances.
OutputTable OperationsTable(const v1::CollectivesResponse& collectives) {
  OutputTable table = CollectiveTable(collectives);
  for (OutputColumn& column : table.columns) {
    if (column.type == ColumnType::kName) column.type = ColumnType::kText;
  }
  return table;
}

class CollectivesPanel : public Panel {
 public:
  const char* title() const override { return "Collectives"; }

  void Draw(Workspace& workspace) override {
    DrawKeys();
    ImGui::SameLine(0, 14);
    DrawScope(workspace);
    CollectivesRequest request;
    *request.mutable_filter() = InMeasuredRange(workspace, workspace.filter());
    for (const CollectivesRequest::Key key : keys_) request.add_keys(key);
    request.set_limit(kMaxCollectiveRows);
    const auto answer = LatestAnswer(workspace, request, &collectives_);
    if (answer == nullptr) return;
    DrawFindings({{answer->finding() + TopRowsRemark(answer->rows_size(), answer->total_rows()),
                   answer->advice()}});
    table_.Draw(workspace, answer, OperationsTable);
  }

 private:
  void DrawKeys() {
    ImGui::AlignTextToFramePadding();
    DimText("By operation and");
    for (const auto& [key, text] : {std::pair(CollectivesRequest::KEY_GROUP, "group"),
                                    {CollectivesRequest::KEY_SIZE, "size"},
                                    {CollectivesRequest::KEY_RANK, "rank"}}) {
      ImGui::SameLine(0, 6);
      if (Button(text, keys_.contains(key)) && keys_.erase(key) == 0) keys_.insert(key);
    }
  }

  std::set<CollectivesRequest::Key> keys_ = {
      CollectivesRequest::KEY_OP, CollectivesRequest::KEY_GROUP, CollectivesRequest::KEY_SIZE};
  Remote<CollectivesRequest, v1::CollectivesResponse> collectives_{&AnalysisStub::Collectives};
  TableView table_{{.order = {"Total"}}};
};

}  // namespace

std::unique_ptr<Panel> NewCollectivesPanel() { return std::make_unique<CollectivesPanel>(); }

}  // namespace tracectl::gui
