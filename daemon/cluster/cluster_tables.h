#pragma once

#include <functional>
#include <memory>

#include "daemon/cluster/fan_out.h"
#include "daemon/sql/rows.h"

namespace tracectl {

// Starts each node that has a share of the query's filter on that share of a scan.
using StartScan = std::function<void(v1::TableScan scan, UntypedFanOut* calls)>;

// Tables whose rows come from all nodes. `gaps` are those known so far. `nodes` and `cancellation`
// are borrowed.
std::unique_ptr<Tables> OpenClusterTables(Nodes* nodes, StartScan start, Gaps gaps,
                                          const Cancellation& cancellation);

}  // namespace tracectl
