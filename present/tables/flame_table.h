#pragma once

#include "present/tables/table.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// A row for each node that has at least `least_share` of the time, each caller before its callees.
OutputTable FlameTable(const v1::CallTree& tree, double least_share, bool bottom_up);

}  // namespace tracectl
