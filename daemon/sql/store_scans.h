#pragma once

#include <memory>

#include "daemon/sql/store_view.h"

// A cursor for each table of one node. Both arguments must outlive it.

namespace tracectl {

std::unique_ptr<RowCursor> ScanEvents(StoreView* view, const v1::TableScan& scan);
std::unique_ptr<RowCursor> ScanFlows(StoreView* view, const v1::TableScan& scan);
std::unique_ptr<RowCursor> ScanSteps(StoreView* view, const v1::TableScan& scan);

// For ScanEvents(): in an order of what tracks and labels share.
std::unique_ptr<RowCursor> ScanEventsByGroup(StoreView* view, const v1::TableScan& scan);

}  // namespace tracectl
