#include "daemon/sql/store_tables.h"

#include <utility>

#include "daemon/sql/store_scans.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

class StoreTables final : public Tables {
 public:
  StoreTables(std::unique_ptr<Selection> selection, const Cancellation& cancellation)
      : view_(std::move(selection), cancellation) {}

  std::unique_ptr<RowCursor> Scan(const v1::TableScan& scan) override {
    if (scan.table() == v1::TableScan::TABLE_FLOWS) return ScanFlows(&view_, scan);
    if (scan.table() == v1::TableScan::TABLE_STEPS) return ScanSteps(&view_, scan);
    return ScanEvents(&view_, scan);
  }

  void ReportGaps(google::protobuf::RepeatedPtrField<v1::Gap>* gaps) const override {
    view_.selection().ReportGaps(gaps);
  }

 private:
  StoreView view_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Tables>> OpenStoreTables(std::shared_ptr<const Snapshot> snapshot,
                                                        const v1::Filter& filter,
                                                        const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(auto selection, Selection::Make(std::move(snapshot), filter));
  return std::make_unique<StoreTables>(std::move(selection), cancellation);
}

}  // namespace tracectl
